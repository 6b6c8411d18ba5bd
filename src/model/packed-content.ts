import type { Content } from './document.js';

/** Text, or its UTF-8 bytes with no NUL among them. */
export type Utf8Text = string | Uint8Array;

/**
 * Content on its way from a converter to the store. Its two long parts are encoded once, where they are made. From
 * there they pass between threads without a copy, and go into the database as they are.
 */
export interface PackedContent extends Omit<Content, 'text' | 'markdown'> {
  text: Utf8Text;
  markdown: Utf8Text;
}

/** Views the bytes as a Buffer without copying them. */
export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export const textOf = (text: Utf8Text): string => (typeof text === 'string' ? text : asBuffer(text).toString());

export const unpack = (content: PackedContent): Content => ({
  ...content,
  text: textOf(content.text),
  markdown: textOf(content.markdown),
});

/** The memory that can be handed to another thread. Both parts lie in one buffer. */
export const buffersOf = (content: PackedContent | undefined): ArrayBuffer[] =>
  content && typeof content.markdown !== 'string' ? [content.markdown.buffer as ArrayBuffer] : [];
