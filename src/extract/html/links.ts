import type { LinkList } from '../../model/index.js';
import { isActionLabel } from '../../policy/index.js';
import { MAX_LINKS } from '../converters/converter.js';
import { ALTERNATE, Attribute, CANONICAL, IN_SEQUENCE, NOT_FOLLOWED, Tag } from './codes.js';
import type { LinkResolver } from './link-resolver.js';
import type { Target, Targets } from './targets.js';
import type { Tree } from './tree.js';

const RELATIONS: [number, RegExp][] = [
  [NOT_FOLLOWED, /(?:^|[\s,])(?:nofollow|ugc|sponsored)(?:$|[\s,])/i],
  [IN_SEQUENCE, /(?:^|\s)(?:next|prev|previous)(?:$|\s)/i],
  [ALTERNATE, /(?:^|\s)alternate(?:$|\s)/i],
  [CANONICAL, /(?:^|\s)canonical(?:$|\s)/i],
];

export interface Links {
  links: string[];
  actionLinks: string[];
  canonical: string | null;
  tooMany: boolean;
}

/** A label such as "Sign out" is short, and has an icon beside it at most. */
const MAX_LABEL_NODES = 6;

/** Frameworks mark a link that stands for a form with a method or a confirmation. A static HTML file never acts. */
function acts(tree: Tree, link: number, url: string): boolean {
  if (url.endsWith('.html')) return false;
  const method = tree.attributeNamed(link, 'data-method') ?? tree.attributeNamed(link, 'data-turbo-method') ?? 'get';
  if (method.toLowerCase() !== 'get' || tree.attributeNamed(link, 'data-confirm') !== undefined) return true;
  const icon =
    link + 1 < tree.end(link) && tree.tag(link + 1) === Tag.img ? tree.attribute(link + 1, Attribute.alt) : '';
  return isActionLabel(tree.line(link, MAX_LABEL_NODES) || (icon ?? ''), url);
}

const relationsIn = (rel: string): number =>
  RELATIONS.reduce((all, [bit, pattern]) => (pattern.test(rel) ? all | bit : all), 0);

/** Reads `count` pairs of an element and its target's id from the kernel. */
function targetsAt(tree: Tree, { all }: Targets, address: number, count: number): Target[] {
  const { kernel } = tree;
  const targets: Target[] = [];
  for (let at = address; at < address + count * 8; at += 8) {
    const element = kernel.number(at);
    const target = all[kernel.number(at + 4)] as Target;
    // A site's pages repeat their links, so only the first link to a target is looked at.
    target.acts ??= tree.tag(element) === Tag.a && acts(tree, element, target.url);
    targets.push(target);
  }
  return targets;
}

/** Returns the links that a crawl may follow. `kernel/links.ts` chooses them, and describes the numbers that it returns. */
export function readLinks(tree: Tree, { targets }: LinkResolver): Links {
  const { kernel } = tree;
  kernel.setHost({ relationsIn: (attribute) => relationsIn(tree.value(attribute)) });
  const found = kernel.calls.findLinks(targets.all.length, MAX_LINKS);
  const followed = targetsAt(tree, targets, found + 12, kernel.number(found));
  const canonical = kernel.number(found + 8);
  return {
    links: followed.map(({ url }) => url),
    actionLinks: followed.filter((target) => target.acts).map(({ url }) => url),
    canonical: canonical < 0 ? null : (targets.all[canonical] as Target).url,
    tooMany: kernel.number(found + 4) !== 0,
  };
}

/** Lists all links with their text. Call this after `readLinks` and `render`, since a link is content if the Markdown has it. */
export function listLinks({ kernel }: Tree, resolver: LinkResolver): LinkList {
  const result = kernel.calls.listLinks(resolver.resolve('#').id);
  return new Uint8Array(kernel.copyOut(result + 4, kernel.number(result)));
}
