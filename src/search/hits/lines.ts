import type { Section } from '../../model/index.js';

const NEWLINE = 10;

/** The offset in the text at which each section starts. */
export function sectionOffsets(text: Uint8Array, sections: readonly Section[]): number[] {
  let [offset, line] = [0, 0];
  return sections.map((section) => {
    for (; line < section.line && offset < text.length; offset++) if (text[offset] === NEWLINE) line++;
    return offset;
  });
}
