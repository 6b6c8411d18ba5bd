import { Attribute, Tag } from './codes.js';
import type { Thing } from './json-ld.js';
import type { Tree } from './tree.js';

const MAX_ITEMS = 2000;
const MAX_VALUE_NODES = 300;

function propertyValue(tree: Tree, node: number): string {
  const tag = tree.tag(node);
  const isLink = tag === Tag.link || (tag === Tag.a && tree.attribute(node, Attribute.itemprop) === 'image');
  return (
    tree.attribute(node, Attribute.content) ??
    tree.attribute(node, tag === Tag.img ? Attribute.src : isLink ? Attribute.href : Attribute.datetime) ??
    tree.line(node, MAX_VALUE_NODES)
  );
}

/** Returns the page's outermost items in the shape of JSON-LD. Each property holds a list. */
export function readMicrodata(tree: Tree, elements: number[]): Thing[] {
  const things: Thing[] = [];
  const open: { end: number; thing: Record<string, unknown[]> }[] = [];
  for (const node of elements.slice(0, MAX_ITEMS)) {
    while (node >= (open.at(-1)?.end ?? tree.size)) open.pop();
    const owner = open.at(-1)?.thing;
    const type = tree.attribute(node, Attribute.itemtype);
    // A page chooses the names of the properties, so the object has no prototype for them to reach.
    const thing: Record<string, unknown[]> | undefined =
      type === undefined ? undefined : Object.assign(Object.create(null), { '@type': [type] });
    const names = tree.attribute(node, Attribute.itemprop)?.split(/\s+/, 4) ?? [];
    if (owner) {
      for (const name of names) {
        owner[name] ??= [];
        owner[name].push(thing ?? propertyValue(tree, node));
      }
    }
    if (!thing) continue;
    if (!owner || !names.length || names.some((name) => /^(?:mainEntity|breadcrumb)/.test(name))) things.push(thing);
    open.push({ end: tree.end(node), thing });
  }
  return things;
}
