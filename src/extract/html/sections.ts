import { ENTRY_LEVEL, MAX_HEADING_LENGTH, MAX_SECTIONS, shortHeading } from '../../model/index.js';
import type { Tree } from './tree.js';

/** Returns the encoded sections of what `render` has written. `kernel/sections.ts` finds them. */
export function findSections(tree: Tree): string {
  const { kernel } = tree;
  kernel.setHost({
    lineOf: (element) => kernel.text(tree.line(element)),
    shortLength: (units, length) => shortHeading(kernel.string(units, length)).length,
  });
  return kernel.contentOf(kernel.calls.listSections(ENTRY_LEVEL, MAX_HEADING_LENGTH, MAX_SECTIONS));
}
