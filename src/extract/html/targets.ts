import { isWebUrl } from '../../model/index.js';
import type { Kernel } from './kernel.js';

const MAX_TARGETS = 1 << 16;
const MAX_CHARACTERS = 1 << 22;
const LINKABLE = /^(?:https?|ftp|file|mailto|tel):/;
const UNSAFE = /[\0- ()<>\\|`\x7f]|&(?=#?\w+;)/g;

/** Where a link leads. It shares no memory with the page. */
export interface Target {
  readonly id: number;
  /** Absolute and without a fragment, or '' if the link is not a URL. */
  readonly url: string;
  readonly isWeb: boolean;
  /** The last page whose links list it. */
  listedBy: number;
  /** The first link to it said that following it acts. */
  acts: boolean;
}

/**
 * A site's pages repeat their links, so the kernel keeps targets across pages, under the folder that they are relative
 * to. These are the numbers that it knows them by. There is one target for each URL.
 */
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
      target = { id: this.all.length, url, isWeb: isWebUrl(url), listedBy: 0, acts: false };
      this.all.push(target);
      this.ofUrls.set(url, target);
      this.characters += url.length;
    }
    return target;
  }
}

let targets = new Targets();

/** To be asked before a page's links are resolved. The kernel's cache and these numbers are forgotten together. */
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

/** '' if the target is not worth a link, as a `javascript:` or `data:` URL is not. */
export const destinationOf = ({ url }: Target): string => (LINKABLE.test(url) ? escapedForMarkdown(url) : '');
