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

/**
 * A heading's name is what remains without its number and what follows in parentheses. So "9.7. Patterns" and
 * "gather(*aws)" are each named by one word. Returns the name's offsets.
 */
export function nameIn(heading: string): [start: number, end: number] {
  const start =
    /^(?:(?:Chapter|Appendix|Part|Section) )?(?:[A-Z]|[IVX]+|\d+)(?:(?:\.\d+)+\.?|\.)\s+(?=\S)/.exec(heading)?.[0]
      .length ?? 0;
  const parenthesis = heading.indexOf('(', start + 1);
  return [start, parenthesis < 0 ? heading.length : parenthesis];
}
