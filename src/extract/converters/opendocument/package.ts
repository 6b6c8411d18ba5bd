// What ODT, ODP and ODS share: the archive, its properties, and styles that inherit from each other.

import { Archive } from '../archive.js';
import { ConversionError } from '../converter.js';
import type { RawProperties } from '../properties.js';
import { childOf, childrenOf, find, findAll, textIn, type XmlElement } from '../xml-tree.js';

export async function openPackage(bytes: Uint8Array, kind: string): Promise<Archive> {
  const archive = await Archive.open(bytes, kind);
  if (find(await archive.optionalXml('META-INF/manifest.xml'), 'encryption-data')) {
    throw new ConversionError('encrypted', 'the document needs a password');
  }
  return archive;
}

export async function propertiesOf(archive: Archive): Promise<RawProperties> {
  const meta = await archive.optionalXml('meta.xml');
  const read = (name: string): string => textIn(find(meta, name));
  return {
    title: read('title'),
    description: read('description') || read('subject'),
    language: read('language'),
    author: read('initial-creator') || read('creator'),
    publishedAt: read('creation-date'),
  };
}

/** A relative link starts inside the archive, as if that were a folder. */
export const linkOf = ({ attributes }: XmlElement): string | undefined => attributes.href?.replace(/^\.\.\//, '');

/** Styles may inherit in a circle. */
const MAX_ANCESTORS = 16;

export class Styles {
  readonly #styles = new Map<string | undefined, XmlElement>();
  readonly #lists = new Map<string | undefined, XmlElement>();

  /** Takes the styles within an element. They replace earlier ones of the same name. */
  add(root: XmlElement | undefined): this {
    for (const style of findAll(root, 'style')) this.#styles.set(style.attributes.name ?? '', style);
    for (const style of findAll(root, 'list-style')) this.#lists.set(style.attributes.name ?? '', style);
    return this;
  }

  /** Lists a style and those that it inherits from, nearest first. */
  lineage(name: string | undefined): XmlElement[] {
    const found: XmlElement[] = [];
    for (let style = this.#styles.get(name); style && found.length < MAX_ANCESTORS; ) {
      found.push(style);
      style = this.#styles.get(style.attributes['parent-style-name']);
    }
    return found;
  }

  /** `group` is `text` for the element `text-properties`, and so on. */
  property(name: string | undefined, group: string, property: string): string | undefined {
    return this.lineage(name)
      .map((style) => childOf(style, `${group}-properties`)?.attributes[property])
      .find(Boolean);
  }

  isNumbered(list: string | undefined, depth: number): boolean {
    const level = childrenOf(this.#lists.get(list)).find(({ attributes }) => Number(attributes.level) === depth + 1);
    return level?.name === 'list-level-style-number' && Boolean(level.attributes['num-format']);
  }
}

/** Reads a document or a presentation whole. Returns the element in its body that is named `kind`. */
export async function readContent(archive: Archive, kind: string): Promise<{ body: XmlElement; styles: Styles }> {
  const content = await archive.xml('content.xml');
  const body = childOf(find(content, 'body'), kind);
  if (!body) throw new ConversionError('corrupt', `the archive holds no ${kind} document`);
  return {
    body,
    styles: new Styles().add(await archive.optionalXml('styles.xml')).add(find(content, 'automatic-styles')),
  };
}
