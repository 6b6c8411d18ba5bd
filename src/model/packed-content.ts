import type { Content } from './document.js';

/** Where a converter gives no sections, they are taken from the Markdown's headings. Users never see this field. */
export interface SectionedContent extends Content {
  /** As `encodeSections` gives them, since one string passes between threads much faster than many objects. */
  sections?: string | undefined;
}

/** The bytes are UTF-8 and hold no NUL. */
export type Utf8Text = string | Uint8Array;

/**
 * Content is packed on its way from a converter to the store. The converter encodes the text and the Markdown once, and
 * they then pass between threads without a copy, and are stored without being decoded.
 */
export interface PackedContent extends Omit<SectionedContent, 'text' | 'markdown'> {
  text: Utf8Text;
  markdown: Utf8Text;
}

/** Views the bytes as a Buffer without copying them. */
export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export const textOf = (text: Utf8Text): string => (typeof text === 'string' ? text : asBuffer(text).toString());

export const unpack = (content: PackedContent): SectionedContent => ({
  ...content,
  text: textOf(content.text),
  markdown: textOf(content.markdown),
});

/**
 * Lists a page's memory that can be transferred to another thread. The text and the Markdown share one buffer. A list of
 * links that does not fill its buffer may lie in Node's pool, which others use too, and so is left to be copied.
 */
export const buffersOf = (content: PackedContent | undefined, linkList: Uint8Array | undefined): ArrayBuffer[] =>
  [content?.markdown, linkList?.length === linkList?.buffer.byteLength && linkList].flatMap((part) =>
    typeof part === 'object' ? (part.buffer as ArrayBuffer) : [],
  );
