import { hash } from 'node:crypto';
import { decodeBuffer } from 'encoding-sniffer';
import type { Extractor, ExtractResult, Source } from '../../extract/index.js';
import { type Content, parseTime } from '../../model/index.js';
import { readVxml, type VxmlDocument } from './documents.js';

/** These contents are the body, and would only be stored twice as fields. So would the title. */
const BODY = ['', 'snippet', 'body', 'text', 'content'];

/** Watson Explorer's connectors give a date as seconds since the epoch. */
function dateOf(text: string | undefined): string | undefined {
  if (!text || !/\d{4}/.test(text)) return;
  const date = new Date(/^\d{9,10}$/.test(text) ? Number(text) * 1000 : parseTime(text));
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

/** The document's properties from the contents of the usual names. Every other named content is a field. */
function propertiesOf({
  url,
  contents,
}: VxmlDocument): Omit<Content, 'text' | 'markdown' | 'language'> & Partial<Content> {
  const values = new Map<string, string[]>(url ? [['url', [url]]] : []);
  for (const { name, indexed, text } of contents) {
    if (!name || (indexed && BODY.includes(name))) continue;
    if (!values.has(name)) values.set(name, []);
    values.get(name)?.push(text);
  }
  const first = (name: string): string | undefined => values.get(name)?.[0] || undefined;
  const language = first('language');
  const fields = [...values].filter(([name]) => name !== 'title');
  return {
    title: first('title') ?? '',
    description: first('description') ?? null,
    ...(language && /^[a-z]{2,3}(-\w+)*$/i.test(language) && { language }),
    contentType: 'application/vxml',
    type: 'other',
    author: first('author') ?? null,
    publishedAt: dateOf(first('date')) ?? dateOf(first('last-modified')) ?? null,
    data: { fields: Object.fromEntries(fields.map(([name, all]) => [name, all.length > 1 ? all : (all[0] ?? '')])) },
  };
}

/** The text is that of all searchable contents but the title, which the HTML reader turns into Markdown and sections. */
async function convertDocument(document: VxmlDocument, url: string, extractor: Extractor): Promise<ExtractResult> {
  const title = document.contents.find(({ name }) => name === 'title');
  const shown = document.contents.filter((content) => content.indexed && content !== title);
  const bytes = Buffer.from(`<!doctype html><body>${shown.map(({ html }) => `<div>${html}</div>`).join('')}`);
  const result = await extractor.extract({ url, contentType: 'text/html; charset=utf-8', bytes });
  if (result.failure) return result;
  const content = { ...result.extraction.content, ...propertiesOf(document) };
  return {
    conversion: { ...result.conversion, converter: 'vxml' },
    extraction: { ...result.extraction, content, contentHash: hash('sha256', JSON.stringify(content)).slice(0, 32) },
  };
}

export interface Converted {
  results: ExtractResult[];
  /** The vse-key of each document. */
  vseKeys: (string | undefined)[];
}

/** `extractor` must keep the whole page. */
export async function convertVxml(
  { url, contentType, bytes }: Source,
  extractor: Extractor,
): Promise<Converted | { problem: string }> {
  const transportLayerEncodingLabel = /charset="?([\w-]+)/i.exec(contentType ?? '')?.[1];
  const read = readVxml(decodeBuffer(Buffer.from(bytes), { transportLayerEncodingLabel, defaultEncoding: 'utf-8' }));
  if ('problem' in read) return read;
  return {
    results: await Promise.all(read.documents.map((document) => convertDocument(document, url, extractor))),
    vseKeys: read.documents.map(({ vseKey }) => vseKey),
  };
}
