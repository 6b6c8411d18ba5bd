import { hash } from 'node:crypto';
import { posix } from 'node:path';
import type { Document } from '../model/index.js';
import { pathKey } from './markdown-names.js';

/** JSON is YAML, but for a few characters that YAML takes for line ends or refuses. */
const yamlValue = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/**
 * The first field is a checksum of the rest and of the path. So each file proves by itself that it is Seine's, unedited
 * and not a copy, and there is no list of files that a kill could leave out of step.
 */
function withChecksum(path: string, content: string): string {
  const location = `${pathKey(posix.dirname(path))}/${posix.basename(path).normalize()}`;
  return `---\nseine: "${hash('sha256', `${location}\n${content}`).slice(0, 16)}"\n${content}`;
}

/** Leaves out `fetchedAt`, so that the file changes only when the page does. */
export function markdownFile(path: string, document: Document): Buffer {
  const { id, url, title, description, language, type, author, publishedAt, changedAt, data, markdown } = document;
  const fields = { id, url, title, description, language, type, author, publishedAt, changedAt, fields: data.fields };
  const lines = Object.entries(fields).flatMap(([name, value]) => (value ? `${name}: ${yamlValue(value)}\n` : []));
  return Buffer.from(withChecksum(path, `${lines.join('')}---\n\n${markdown.trimEnd()}\n`));
}

export const isUnedited = (path: string, bytes: Buffer): boolean =>
  bytes.equals(Buffer.from(withChecksum(path, bytes.toString().replace(/^.*\n.*\n/, ''))));

/** The Doc ID in a file that began as Seine's, given the file's start. */
export function idInFrontMatter(start: string): string | undefined {
  return /^\ufeff?---\r?\nseine: /.test(start) ? /^id: "?([\w-]+)/m.exec(start)?.[1] : undefined;
}
