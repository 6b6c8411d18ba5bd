import { hashText, mix } from '../../model/index.js';
import { Attribute } from './codes.js';
import type { ChosenContent } from './render.js';
import type { Tree } from './tree.js';

/** Pages at different depths name one picture by different relative paths. */
const fileOf = (tree: Tree, image: number): string =>
  (tree.brief(image, Attribute.dataSrc) || tree.brief(image, Attribute.src)).replace(/^[./]+/, '');

/** Returns the encoded blocks at the edges of what `render` has written. `kernel/edges.ts` finds them. */
export function findEdges(tree: Tree, { roots: [root = 0] }: ChosenContent): string {
  const { kernel } = tree;
  kernel.setHost({ hashImage: (image, seed) => hashText(fileOf(tree, image), seed), mix });
  return kernel.contentOf(kernel.calls.listEdges(root));
}
