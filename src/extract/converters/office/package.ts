// What DOCX, PPTX and XLSX share: an archive of parts that refer to each other by relationships.

import { posix } from 'node:path';
import { asBuffer } from '../../../model/index.js';
import { Archive, resolvePath } from '../archive.js';
import { ConversionError } from '../converter.js';
import type { RawProperties } from '../properties.js';
import { find, findAll, textIn } from '../xml-tree.js';
import { isEncryptedPackage } from './encryption.js';

/** `type` is the last word of the type's URL, which is the same in strict and transitional files. */
export type Relationships = Map<string | undefined, { type: string; target: string; isExternal: boolean }>;

export async function relationshipsOf(archive: Archive, part: string): Promise<Relationships> {
  const xml = await archive.optionalXml(posix.join(posix.dirname(part), '_rels', `${posix.basename(part)}.rels`));
  const relationships: Relationships = new Map();
  for (const { attributes } of findAll(xml, 'Relationship')) {
    const { Id = '', Type = '', Target = '', TargetMode } = attributes;
    const isExternal = TargetMode === 'External';
    const target = isExternal ? Target : resolvePath(part, Target);
    relationships.set(Id, { type: posix.basename(Type), target, isExternal });
  }
  return relationships;
}

export const partOfType = (relationships: Relationships, wanted: string): string | undefined =>
  [...relationships.values()].find(({ type }) => type === wanted)?.target;

export function linkOf(relationships: Relationships, id: string | undefined): string | undefined {
  const found = relationships.get(id);
  return found?.isExternal ? found.target : undefined;
}

export const isTrue = (value: string | undefined): boolean => value === '1' || value === 'true';

/** Returns the archive and the path of its main part. */
export async function openPackage(bytes: Uint8Array, kind: string): Promise<{ archive: Archive; main: string }> {
  if (isEncryptedPackage(asBuffer(bytes))) throw new ConversionError('encrypted', 'the document needs a password');
  const archive = await Archive.open(bytes, kind);
  const main = partOfType(await relationshipsOf(archive, ''), 'officeDocument');
  const usual = { DOCX: 'word/document.xml', PPTX: 'ppt/presentation.xml', XLSX: 'xl/workbook.xml' }[kind];
  const found = [main, usual].find((path) => path && archive.has(path));
  if (!found) throw new ConversionError('corrupt', `the archive holds no ${kind} document`);
  return { archive, main: found };
}

export async function coreProperties(archive: Archive): Promise<RawProperties> {
  const core = await archive.optionalXml('docProps/core.xml');
  const read = (name: string): string => textIn(find(core, name));
  return {
    title: read('title'),
    description: read('description') || read('subject'),
    language: read('language'),
    author: read('creator'),
    publishedAt: read('created'),
  };
}
