import { type ExtractSettings, unpack } from '../model/index.js';
import { readHtml } from './html/read-html.js';
import { described } from './properties.js';
import { firstLine, type Reading } from './reading.js';

/** Reads the HTML that another format was turned into. All of it is content, and the selectors for pages do not apply. */
export function readGeneratedHtml(
  html: string,
  url: string,
  properties: Parameters<typeof described>[0],
  settings: ExtractSettings,
): Reading {
  const reading = readHtml(
    { url, contentType: 'text/html; charset=utf-8', bytes: Buffer.from(html) },
    { ...settings, content: 'page', contentSelectors: [], dropSelectors: [], fields: {}, pagePatterns: [] },
  );
  const own = described(properties);
  const read = unpack(reading.content);
  const title = own.title || read.title || firstLine(read.text);
  const content = { ...read, ...own, title, type: 'other' as const };
  return { ...reading, content, canonical: null, refresh: null, shell: false };
}
