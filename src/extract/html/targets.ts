import { isWebUrl, targetHash } from '../../model/index.js';
import type { Kernel } from './kernel.js';

const MAX_TARGETS = 1 << 16;
const MAX_CHARACTERS = 1 << 22;
const LINKABLE = /^(?:https?|ftp|file|mailto|tel):/;
const UNSAFE = /[\0- ()<>\\|`\x7f]|&(?=#?\w+;)/g;

/** A target is where a link leads. It outlives the page, so it must share no memory with it. */
export interface Target {
  readonly id: number;
  /** The URL is absolute and has no fragment, or is '' if the link is not a URL. */
  readonly url: string;
  readonly isWeb: boolean;
  /** A link list names a target on the web by this. */
  readonly hash: number;
  /** Tells whether the first link to the target was an action link, such as "Sign out", once there has been one. */
  acts: boolean | undefined;
  /** If the target is a folder that has held a page, this lists it and the folders above it. */
  folders: Target[] | undefined;
}

/** Numbers each distinct URL for the kernel, which caches targets across pages because a site repeats its links. */
export class Targets {
  readonly all: Target[] = [];
  private readonly ofUrls = new Map<string, Target>();
  private characters = 0;

  get full(): boolean {
    return this.all.length > MAX_TARGETS || this.characters > MAX_CHARACTERS;
  }

  of(url: string): Target {
    let target = this.ofUrls.get(url);
    if (!target) {
      const isWeb = isWebUrl(url);
      const hash = isWeb ? targetHash(url) : 0;
      target = { id: this.all.length, url, isWeb, hash, acts: undefined, folders: undefined };
      this.all.push(target);
      this.ofUrls.set(url, target);
      this.characters += url.length;
    }
    return target;
  }

  /** Returns the folder that holds this URL and those above it. The URL has no query or fragment. */
  foldersOf(url: string): Target[] {
    const end = url.lastIndexOf('/');
    if (end < 'https://'.length) return [];
    const folder = this.of(url.slice(0, end + 1));
    folder.folders ??= [folder, ...this.foldersOf(url.slice(0, end))];
    return folder.folders;
  }
}

let targets = new Targets();

/** Call this before resolving a page's links. The kernel's cache holds target numbers, so both are emptied together. */
export function targetsFor({ calls }: Kernel): Targets {
  if (targets.full || calls.spansAreFull()) {
    targets = new Targets();
    calls.forgetSpans();
  }
  return targets;
}

export function escapedForMarkdown(url: string): string {
  return url.replace(UNSAFE, (character) =>
    '()&'.includes(character) ? `\\${character}` : encodeURIComponent(character),
  );
}

/** Returns '' for a target that is not worth a link, such as a `javascript:` or `data:` URL. */
export const destinationOf = ({ url }: Target): string => (LINKABLE.test(url) ? escapedForMarkdown(url) : '');
