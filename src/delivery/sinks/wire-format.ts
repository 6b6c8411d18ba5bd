import type { Document } from '../../model/index.js';

/** JSON.stringify writes a lone surrogate as an escape, which strict parsers refuse, so this writes U+FFFD instead. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return json;
  // Matching each escaped backslash keeps the scan in step, so that the text "\ud800" itself is left as it is.
  return json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (match) => (match.length === 2 ? match : '\ufffd'));
}

/**
 * Pages choose the keys and types in their JSON-LD and Open Graph. An index that makes a field of every key would run
 * out of fields or meet two types for one field, so each of the two is sent as a single JSON string.
 */
export function withOpaqueData(document: Document): object {
  const { jsonLd, openGraph } = document.data;
  return {
    ...document,
    data: { ...document.data, jsonLd: jsonLd && toJson(jsonLd), openGraph: openGraph && toJson(openGraph) },
  };
}
