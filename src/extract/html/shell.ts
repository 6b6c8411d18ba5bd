import { textOf } from '../../model/index.js';
import { Attribute, Tag } from './codes.js';
import type { Tree } from './tree.js';

/** This length allows for "Loading…" or a request to turn JavaScript on. */
const MAX_SHELL_TEXT = 200;
/** The words do not count as part of a name such as javax.management.loading. */
const WAITING = /(?<!\w\.)\b(?:loading|javascript|please wait)\b(?!\.\w)/i;
const RUNS = /^$|module|(?:java|ecma)script/i;
const MOUNT_ID =
  /^(?:_*(?:next|nuxt|gatsby)|(?:[a-z]+[-_])?(?:root|app|application|mount)(?:[-_][a-z]+)?|swagger-ui|svelte)$/i;
const MOUNT_TAG = /^main$|^app-|-(?:root|app)$/;

/** Tells whether a page has almost no text and a script that is likely to supply it. */
export function isShell(tree: Tree, scripts: number[], textBytes: Uint8Array): boolean {
  // A character takes three bytes at most.
  if (textBytes.length > MAX_SHELL_TEXT * 3) return false;
  const text = textOf(textBytes);
  if (text.length > MAX_SHELL_TEXT) return false;
  if (!scripts.some((script) => RUNS.test(tree.attribute(script, Attribute.type) ?? ''))) return false;
  if (!text || WAITING.test(text)) return true;
  const names = tree.tagNames();
  for (let node = tree.body; node < tree.size; node++) {
    const tag = tree.tag(node);
    const isMount =
      tag === Tag.div ? MOUNT_ID.test(tree.attribute(node, Attribute.id) ?? '') : MOUNT_TAG.test(names[tag] ?? '');
    if (isMount && tree.end(node) - node < 10 && !tree.line(node)) return true;
  }
  return false;
}
