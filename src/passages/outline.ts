import {
  decodeSections,
  parentsOf,
  type Section,
  sectionsFromMarkdown,
  textOf,
  type Utf8Text,
} from '../model/index.js';

/** A document's sections, with what it takes to link to them. */
export interface Outline {
  url: string;
  text: Uint8Array;
  sections: Section[];
  parents: number[];
  /** Where each section starts in the text. */
  offsets: number[];
}

const NEWLINE = 10;

/** The Markdown is read only if there are no stored sections. */
export function outlineOf(document: {
  url: string;
  text: Utf8Text;
  markdown: Utf8Text;
  sections: string | null;
}): Outline {
  const text = typeof document.text === 'string' ? Buffer.from(document.text) : document.text;
  const sections = document.sections
    ? decodeSections(document.sections)
    : sectionsFromMarkdown(textOf(document.text), textOf(document.markdown));
  let offset = 0;
  let line = 0;
  const offsets = sections.map((section) => {
    for (; line < section.line && offset < text.length; offset++) if (text[offset] === NEWLINE) line++;
    return offset;
  });
  return { url: document.url, text, sections, parents: parentsOf(sections), offsets };
}
