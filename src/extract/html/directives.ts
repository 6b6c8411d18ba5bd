import { Attribute, Tag } from './codes.js';
import type { Meta } from './landmarks.js';
import type { LinkResolver } from './link-resolver.js';
import type { Tree } from './tree.js';

/** A page that stays up for longer than this is meant to be read, so its refresh is only a link. */
const MAX_REDIRECT_SECONDS = 5;
const REFRESH = /^\s*(?=[\d.])(\d*)(?!\d)[\d.]*(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(.*)/is;

interface Directives {
  noindex: boolean;
  nofollow: boolean;
  refresh: string | null;
  /** Holds the target of a refresh that is too slow to be a redirect. */
  later: string | null;
}

export function readDirectives(
  tree: Tree,
  metas: Meta[],
  agents: string[],
  resolver: LinkResolver,
  pageUrl: string,
): Directives {
  const directives: Directives = { noindex: false, nofollow: false, refresh: null, later: null };
  const names = ['robots', ...agents.map((agent) => agent.toLowerCase())];
  let refreshSeen = false;
  for (const { element, name, isPragma } of metas) {
    if (names.includes(name)) {
      // A rule's value, as in max-image-preview: none, is not a rule.
      const rules = (tree.attribute(element, Attribute.content) ?? '')
        .toLowerCase()
        .replace(/:\s*[^\s,;]*/g, '')
        .split(/[\s,;]+/);
      directives.noindex ||= rules.includes('noindex') || rules.includes('none');
      directives.nofollow ||= rules.includes('nofollow') || rules.includes('none');
    }
    if (!isPragma || name !== 'refresh' || refreshSeen || isInNoscript(tree, element)) continue;
    const [, seconds, target] = REFRESH.exec(tree.attribute(element, Attribute.content) ?? '') ?? [];
    if (!target) continue;
    refreshSeen = true;
    const { url, isWeb } = resolver.resolve(unquoted(target));
    if (!isWeb || url === pageUrl) continue;
    directives[Number(seconds) <= MAX_REDIRECT_SECONDS ? 'refresh' : 'later'] = url;
  }
  return directives;
}

function unquoted(target: string): string {
  const quote = target[0];
  return quote === '"' || quote === "'" ? (target.split(quote, 2)[1] ?? '') : target;
}

function isInNoscript(tree: Tree, element: number): boolean {
  let node = element;
  while (node && tree.tag(node) !== Tag.noscript) node = tree.parent(node);
  return node > 0;
}
