// Lucene refuses a term over 32,766 bytes, and a character takes up to four.
const keyword = { type: 'keyword', ignore_above: 8191 };
const text = { type: 'text' };
const sortableText = { type: 'text', fields: { keyword: { type: 'keyword', ignore_above: 256 } } };
const date = { type: 'date', ignore_malformed: true };
const unindexed = { type: 'object', enabled: false };

/** Only the operator's selector fields can add to this mapping. A page's own data cannot. */
export const MAPPING = {
  dynamic: false,
  date_detection: false,
  properties: {
    id: keyword,
    url: keyword,
    title: sortableText,
    text,
    markdown: { type: 'text', index: false },
    description: text,
    language: keyword,
    contentType: keyword,
    type: keyword,
    author: sortableText,
    publishedAt: date,
    fetchedAt: date,
    changedAt: date,
    data: { properties: { jsonLd: unindexed, openGraph: unindexed, fields: { type: 'object', dynamic: true } } },
  },
};

export const PASSAGE_MAPPING = {
  dynamic: false,
  properties: { id: keyword, url: keyword, link: keyword, title: sortableText, headings: text, markdown: text },
};

export interface FieldMapping {
  enabled?: boolean;
  properties?: Record<string, FieldMapping>;
}

/** Tells whether an index stores JSON-LD and Open Graph without making fields of them, as `MAPPING` does. */
export function takesAnyData(mapping: FieldMapping | undefined): boolean {
  const data = mapping?.properties?.data;
  const { jsonLd, openGraph } = data?.properties ?? {};
  return data?.enabled === false || (jsonLd?.enabled === false && openGraph?.enabled === false);
}
