import { percentEncodeAfterEncoding } from '@exodus/bytes/whatwg.js';
import { decodeHTMLAttribute } from 'entities/decode';
import { isWebUrl } from '../../model/index.js';
import { MAX_LINK_CHARACTERS, MAX_SHARED_LENGTH } from './codes.js';
import { destinationOf, escapedForMarkdown, type Target, type Targets, targetsFor } from './targets.js';
import type { Tree } from './tree.js';

/** Such a path has nothing that a URL parser would change. */
const PLAIN_PATH = /^((?:\.\.\/)*)((?:[\w-][\w.-]*\/)*[\w-][\w.-]*)$/;
const UNICODE = /^(?:utf-|replacement)/i;

/** Resolves one page's links as a browser does. */
export class LinkResolver {
  /** The page's links have passed MAX_LINK_CHARACTERS, so no more are resolved. */
  exhausted = false;
  readonly targets: Targets;
  private readonly tree: Tree;
  private readonly base: string;
  private readonly encoding: string;
  private readonly ofReferences = new Map<string, Target>();
  /** Maps each target to the address of its copy in the kernel. */
  private readonly addresses = new Map<Target, number>();
  /** Lists the base's folder and those above it, unless its links cannot be cached. */
  private readonly folders: Target[];
  private characters = 0;

  constructor(tree: Tree, pageUrl: string, baseHref: string | undefined, encoding: string) {
    const { kernel } = tree;
    this.tree = tree;
    this.targets = targetsFor(kernel);
    this.encoding = encoding;
    const declared = baseHref === undefined ? null : URL.parse(baseHref, pageUrl);
    const base = declared && !/^(?:data|javascript):/.test(declared.protocol) ? declared : URL.parse(pageUrl);
    this.base = base?.href ?? 'about:blank';
    kernel.setHost({
      resolve: (attribute) => this.passToKernel(this.resolve(tree.value(attribute))),
      resolveAlone: (from, to) => this.resolveAlone(tree.html.slice(from, to)),
      fragmentOf: (attribute) =>
        kernel.text(escapedForMarkdown(/#.*/s.exec(tree.value(attribute))?.[0].trimEnd() ?? '')),
    });
    kernel.calls.forgetBase();
    const isShared = isWebUrl(this.base) && this.base.length <= MAX_SHARED_LENGTH;
    this.folders = isShared ? this.targets.foldersOf(this.base.replace(/[?#].*/, '')) : [];
    for (const { id } of this.folders) kernel.calls.addFolder(id);
  }

  resolve(href: string): Target {
    const hash = href.indexOf('#');
    // The `#` stays, because a space before it is part of the URL whereas a space at the end is not.
    const reference = hash < 0 ? href : href.slice(0, hash + 1);
    let target = this.ofReferences.get(reference);
    if (!target) {
      if (this.exhausted) return this.targets.of('');
      target = this.parse(this.encodeQuery(reference));
      this.ofReferences.set(reference, target);
    }
    return target;
  }

  /** Returns 0 if the link could depend on the page's name, query or encoding, and not only on its folder. */
  private resolveAlone(written: string): number {
    // The kernel cuts a link at its `#`, which after an ampersand begins a character reference.
    if (this.exhausted || written.endsWith('&')) return 0;
    const plain = PLAIN_PATH.exec(written);
    if (plain) {
      const folder = this.folders[Math.min((plain[1] as string).length / 3, this.folders.length - 1)] as Target;
      // Unlike a concatenation, `join` copies its parts, and so does not keep the page in memory.
      return this.passToKernel(this.targetOf([folder.url, plain[2]].join('')));
    }
    const reference = decodeHTMLAttribute(written);
    const standsAlone = /^(?:https?:\/\/|\/|[^?:]+(?:\?|$))/.test(reference) && !/[^!-~]/.test(reference);
    // References must not spell the dots and slashes by which the kernel has chosen the folder.
    const isAsWritten = reference === written || /^[^&]*\?/.test(written);
    return standsAlone && isAsWritten ? this.passToKernel(this.parse(reference)) : 0;
  }

  private passToKernel(target: Target): number {
    let address = this.addresses.get(target);
    if (!address) {
      const destination = destinationOf(target);
      const plain = destination === target.url || !target.isWeb ? '' : target.url;
      const numbers = [target.id, Number(target.isWeb), target.hash, destination.length, plain.length];
      address = this.tree.kernel.list(numbers, destination + plain);
      this.addresses.set(target, address);
    }
    return address;
  }

  private parse(reference: string): Target {
    return this.targetOf(reference === '#' ? this.base : (URL.parse(reference, this.base)?.href ?? ''));
  }

  private targetOf(url: string): Target {
    const hash = url.indexOf('#');
    this.characters += Math.max(url.length, this.base.length);
    this.exhausted = this.characters > MAX_LINK_CHARACTERS;
    return this.targets.of(hash < 0 ? url : url.slice(0, hash));
  }

  /** A path is always sent as UTF-8, but a query is sent in the page's encoding. */
  private encodeQuery(reference: string): string {
    const query = reference.indexOf('?');
    if (query < 0 || !/[^\0-~]/.test(reference)) return reference;
    if (UNICODE.test(this.encoding)) return reference;
    let end = reference.length;
    while (reference.charCodeAt(end - 1) <= 32) end--;
    const text = reference.slice(query, end).replace(/[\t\n\r#]/g, '');
    return reference.slice(0, query) + percentEncodeAfterEncoding(this.encoding, text, ' "#\'<>');
  }
}
