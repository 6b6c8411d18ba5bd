import { unpack } from '../../model/index.js';
import type { ExtractSettings } from '../extraction.js';
import { readHtml } from '../html/read-html.js';
import { type ConverterOutput, firstLine } from './converter.js';
import { normalizeProperties } from './properties.js';

/** Reads HTML that was generated from another format. All of it is content, so the user's selectors do not apply. */
export function readGeneratedHtml(
  html: string,
  url: string,
  properties: Parameters<typeof normalizeProperties>[0],
  settings: ExtractSettings,
): ConverterOutput {
  const output = readHtml(
    { url, contentType: 'text/html; charset=utf-8', bytes: Buffer.from(html) },
    { ...settings, content: 'page', contentSelectors: [], dropSelectors: [], fields: {}, pagePatterns: [] },
  );
  const own = normalizeProperties(properties);
  const read = unpack(output.content);
  const title = own.title || read.title || firstLine(read.text);
  const content = { ...read, ...own, title, type: 'other' as const };
  return { ...output, content, canonical: null, refresh: null, shell: false };
}
