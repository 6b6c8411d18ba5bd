// A document's text, Markdown and sections are stored as one compressed value. They repeat each other's words, so
// together they take little more than the Markdown would alone.

import { compress, decompress } from './compression.js';
import { textOf, type Utf8Text } from './packed-content.js';

export interface DocumentBody<Text = string> {
  text: Text;
  markdown: Text;
  /** As JSON. Null means that they are those of the Markdown's headings. */
  sections: string | null;
}

/** The lengths of the text and of the Markdown come first, in four bytes each. */
const HEADER = 8;

/** The readers of documents include databases, which refuse a NUL in text. */
const bytesOf = (text: Utf8Text): Uint8Array =>
  typeof text === 'string' ? Buffer.from(text.replaceAll('\0', '\ufffd')) : text;

export function packBody(body: DocumentBody<Utf8Text>): Uint8Array {
  const [text, markdown] = [bytesOf(body.text), bytesOf(body.markdown)];
  const bytes = Buffer.concat([Buffer.alloc(HEADER), text, markdown, Buffer.from(body.sections ?? '')]);
  bytes.writeUInt32LE(text.length, 0);
  bytes.writeUInt32LE(markdown.length, 4);
  return compress(bytes);
}

/** The text and the Markdown stay UTF-8, for a reader that needs no strings. */
export function unpackBody(body: Uint8Array): DocumentBody<Uint8Array> {
  const bytes = decompress(body);
  const textEnd = HEADER + bytes.readUInt32LE(0);
  const markdownEnd = textEnd + bytes.readUInt32LE(4);
  return {
    text: bytes.subarray(HEADER, textEnd),
    markdown: bytes.subarray(textEnd, markdownEnd),
    sections: bytes.toString('utf8', markdownEnd) || null,
  };
}

/** Gives a stored row its text, Markdown and sections in place of its `body`. */
export function withBody<Row extends { body: Uint8Array }>({ body, ...row }: Row): Omit<Row, 'body'> & DocumentBody {
  const { text, markdown, sections } = unpackBody(body);
  return { ...row, text: textOf(text), markdown: textOf(markdown), sections };
}
