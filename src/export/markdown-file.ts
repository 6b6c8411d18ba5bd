import { hash } from 'node:crypto';
import { posix } from 'node:path';
import type { Document } from '../model/index.js';
import { pathKey } from './markdown-names.js';

/** JSON is valid YAML, except for a few characters that YAML refuses or takes for line ends. */
const yamlValue = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/**
 * The first field is a checksum of the path and the content. Each file thus proves that Seine wrote it and that it is
 * neither edited nor copied, so that proof needs no list of files, which a crash could leave out of date.
 */
function withChecksum(path: string, content: string): string {
  const location = `${pathKey(posix.dirname(path))}/${posix.basename(path).normalize()}`;
  return `---\nseine: "${hash('sha256', `${location}\n${content}`).slice(0, 16)}"\n${content}`;
}

/** `fetchedAt` is left out, so that the file changes only when the page does. */
export function markdownFile(path: string, document: Document): Buffer {
  const { id, url, title, description, language, type, author, publishedAt, changedAt, data, markdown } = document;
  const fields = { id, url, title, description, language, type, author, publishedAt, changedAt, fields: data.fields };
  const lines = Object.entries(fields).flatMap(([name, value]) => (value ? `${name}: ${yamlValue(value)}\n` : []));
  return Buffer.from(withChecksum(path, `${lines.join('')}---\n\n${markdown.trimEnd()}\n`));
}

export const isUnedited = (path: string, bytes: Buffer): boolean =>
  bytes.equals(Buffer.from(withChecksum(path, bytes.toString().replace(/^.*\n.*\n/, ''))));

/** Reads the Doc ID from the start of a file that Seine wrote, even if the file has been edited since. */
export function idInFrontMatter(start: string): string | undefined {
  return /^\ufeff?---\r?\nseine: /.test(start) ? /^id: "?([\w-]+)/m.exec(start)?.[1] : undefined;
}
