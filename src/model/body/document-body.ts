// A document's content is stored once, as one compressed value: its Markdown, and what it takes to get the rest from that.

import { compress, decompress } from '../compression.js';
import { textOf, type Utf8Text } from '../packed-content.js';
import { applyDelta, deltaOf } from './delta.js';

export interface DocumentBody<Text = string> {
  text: Text;
  markdown: Text;
  /** The rest of its `Content` but for the title, as JSON. */
  details: string;
  /** As JSON. Null means that they are those of the Markdown's headings. */
  sections: string | null;
}

/** It starts with four numbers of four bytes: the text's length, and where the Markdown, details and sections end. The delta is last. */
const HEADER = 16;
/** Most documents are put together here, which spares the collector a buffer for each. */
const scratch = Buffer.allocUnsafeSlow(2 ** 18);

/** Sinks include databases, which refuse a NUL in text. */
const bytesOf = (text: Utf8Text): Uint8Array =>
  typeof text === 'string' ? Buffer.from(text.replaceAll('\0', '\ufffd')) : text;

export function packBody(body: DocumentBody<Utf8Text>): Uint8Array {
  const [text, markdown, sections] = [bytesOf(body.text), bytesOf(body.markdown), body.sections ?? ''];
  const delta = deltaOf(text, markdown);
  const most = HEADER + markdown.length + 3 * (body.details.length + sections.length) + delta.length;
  const bytes = most <= scratch.length ? scratch : Buffer.allocUnsafeSlow(most);
  bytes.set(markdown, HEADER);
  const markdownEnd = HEADER + markdown.length;
  const detailsEnd = markdownEnd + bytes.write(body.details, markdownEnd);
  const sectionsEnd = detailsEnd + bytes.write(sections, detailsEnd);
  [text.length, markdownEnd, detailsEnd, sectionsEnd].forEach((value, at) => void bytes.writeUInt32LE(value, 4 * at));
  bytes.set(delta, sectionsEnd);
  return compress(bytes.subarray(0, sectionsEnd + delta.length), 2);
}

/** The text and the Markdown stay UTF-8, for a reader that needs no strings. */
export function unpackBody(body: Uint8Array): DocumentBody<Uint8Array> {
  const bytes = decompress(body);
  const field = (at: number): number => bytes.readUInt32LE(4 * at);
  const markdown = bytes.subarray(HEADER, field(1));
  return {
    text: applyDelta(bytes.subarray(field(3)), markdown, field(0)),
    markdown,
    details: bytes.toString('utf8', field(1), field(2)),
    sections: bytes.toString('utf8', field(2), field(3)) || null,
  };
}

/** Gives a stored row its content in place of its `body`. */
export function withBody<Row extends { body: Uint8Array }>({ body, ...row }: Row): Omit<Row, 'body'> & DocumentBody {
  const content = unpackBody(body);
  return { ...row, ...content, text: textOf(content.text), markdown: textOf(content.markdown) };
}
