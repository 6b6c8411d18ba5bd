import { TAG_IDS } from './codes.js';
import { Kernel } from './kernel.js';
import { assembleStreamed } from './streaming.js';
import { Tree } from './tree.js';
import { TAG_NAMES } from './vocabulary.js';

let kernel = new Kernel();

/** Builds the tree that a browser has once the whole page has arrived. */
export function scanPage(html: string, xml = false): Tree {
  const tree = scan(html, xml);
  const assembled = assembleStreamed(tree);
  return assembled === undefined ? tree : scan(assembled, xml);
}

/** The tree is valid until the next call. With `xml`, as for XHTML, `<script/>` is a whole element. */
export function scan(html: string, xml = false): Tree {
  if (kernel.oversized) kernel = new Kernel();
  const otherTags = new Map<string, number>();
  kernel.setHost({
    otherTag(from, to) {
      const name = html.slice(from, to).toLowerCase();
      const tag = otherTags.get(name) ?? TAG_NAMES.length + otherTags.size;
      if (tag >= TAG_IDS) return TAG_IDS - 1;
      otherTags.set(name, tag);
      return tag;
    },
  });
  const source = kernel.calls.startPage(html.length);
  kernel.bytes.write(html, source, 'utf16le');
  const address = kernel.calls.scan(xml);
  return new Tree(kernel, address, html, [...otherTags.keys()]);
}
