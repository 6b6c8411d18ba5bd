import { Attribute } from './codes.js';
import type { Tree } from './tree.js';

/** Deeper data is dropped, because it would overflow the stack of whatever copies or stores the document. */
const MAX_DEPTH = 32;

export type Thing = Record<string, unknown>;

/** A block that is not valid JSON is left out. */
export function readJsonLd(tree: Tree, scripts: number[]): unknown[] {
  return scripts.flatMap((script) => {
    if (tree.end(script) === script + 1) return [];
    if (!/^\s*application\/ld\+json/i.test(tree.attribute(script, Attribute.type) ?? '')) return [];
    // Templates wrap the data in comments and CDATA marks, and leave line breaks in its strings.
    const source = tree.data(script + 1).replace(/<!\[CDATA\[|[\t\n\r]/g, ' ');
    const json = source.slice(source.search(/[[{]/), Math.max(source.lastIndexOf('}') + 1, 0));
    try {
      const value: unknown = JSON.parse(json.startsWith('[') ? `${json}]` : json);
      return isShallow(value, MAX_DEPTH) ? value : [];
    } catch {
      return [];
    }
  });
}

function isShallow(value: unknown, levels: number): boolean {
  return !isThing(value) || (levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1)));
}

export function isThing(value: unknown): value is Thing {
  return typeof value === 'object' && value !== null;
}

/** Lists the things that the blocks describe at their top level, including those under `@graph` and `mainEntity`. */
export function thingsIn(blocks: unknown[]): Thing[] {
  return blocks.filter(isThing).flatMap((thing) => [thing, ...thingsIn([thing['@graph'], thing.mainEntity].flat())]);
}
