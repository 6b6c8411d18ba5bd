import { decodeBuffer } from 'encoding-sniffer';
import { asBuffer, charsetLabel } from '../../model/index.js';
import type { ExtractSettings, Source } from '../extraction.js';
import { type ConverterOutput, matchesPagePatterns, plainTextOutput, writtenUrls } from './converter.js';

export function decodeText({ bytes, contentType }: Source): string {
  const options = { transportLayerEncodingLabel: charsetLabel(contentType), defaultEncoding: 'utf-8' };
  return decodeBuffer(asBuffer(bytes), options).replace(/\r\n?/g, '\n');
}

/** Escapes text so that none of it becomes Markdown markup. Paragraphs and line ends are kept. */
export const literalMarkdown = (text: string): string =>
  text
    .split('\n')
    .map((line) =>
      line
        .trim()
        .replace(/[\\`*[\]<|~]|&(?=#?\w{1,32};)|(?<![a-z\d])_|_(?![a-z\d])|^[#>+=-]/gi, '\\$&')
        .replace(/^(\d{1,9})([.)])(?!\S)/, '$1\\$2'),
    )
    .join('\n')
    .replace(/\n{3,}/g, '\n\n');

export function readText(source: Source, settings: ExtractSettings): ConverterOutput {
  const decoded = decodeText(source);
  const text = decoded.trim();
  const output = plainTextOutput(source, settings, { text, markdown: literalMarkdown(text) }, writtenUrls(text));
  return { ...output, characters: decoded.length, matchesPagePatterns: matchesPagePatterns(decoded, settings) };
}
