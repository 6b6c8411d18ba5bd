import MarkdownIt from 'markdown-it';
import { parseDocument } from 'yaml';
import type { ExtractSettings, Source } from '../extraction.js';
import { type ConverterOutput, matchesPagePatterns } from './converter.js';
import { readGeneratedHtml } from './generated-html.js';
import { decodeText } from './text.js';

const MAX_FRONT_MATTER = 64 * 1024;

const renderer = new MarkdownIt({ html: true, linkify: true });
// Otherwise `setup.py` and `README.md` would be taken for hosts.
renderer.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

/** Text between two rules that is not a YAML mapping stays part of the document. */
function splitFrontMatter(text: string): { fields: Record<string, unknown>; body: string } {
  const found = /^---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)/s.exec(text.slice(0, MAX_FRONT_MATTER));
  if (found?.[1]) {
    const yaml = parseDocument(found[1], { schema: 'failsafe', uniqueKeys: false, logLevel: 'error' });
    try {
      const fields = yaml.errors.length === 0 ? yaml.toJS() : undefined;
      if (fields?.constructor === Object) return { fields, body: text.slice(found[0].length) };
    } catch {
      // YAML reads `*emphasis*` as an alias without an anchor, and throws.
    }
  }
  return { fields: {}, body: text };
}

export function readMarkdown(source: Source, settings: ExtractSettings): ConverterOutput {
  const decoded = decodeText(source);
  const { fields, body } = splitFrontMatter(decoded);
  const properties = {
    title: fields.title,
    description: fields.description ?? fields.summary,
    language: fields.lang ?? fields.language,
    author: fields.author ?? fields.authors,
    publishedAt: fields.date,
  };
  return {
    ...readGeneratedHtml(renderer.render(body), source.url, properties, settings),
    characters: decoded.length,
    matchesPagePatterns: matchesPagePatterns(decoded, settings),
  };
}
