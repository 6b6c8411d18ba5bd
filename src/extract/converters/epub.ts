import { escapeUTF8 } from 'entities/escape';
import { DomUtils, parseDocument } from 'htmlparser2';
import type { ExtractSettings, Source } from '../extraction.js';
import { Archive, resolvePath } from './archive.js';
import { ConversionError, type ConverterOutput } from './converter.js';
import { fileOutput } from './generated-html.js';
import { headingHtml } from './markup.js';
import { childOf, childrenOf, find, findAll, textIn, type XmlElement } from './xml-tree.js';

type Element = ReturnType<typeof DomUtils.getElementsByTagName>[number];

const MAX_MARK = 12;

/** An entry of the book's table of contents. */
interface Entry {
  title: string;
  level: number;
  path: string;
  id: string | undefined;
}

/** Reads EPUB 3's nested lists, or the nested points of EPUB 2's NCX file. */
function entriesOf(parent: XmlElement | undefined, path: string, level = 1): Entry[] {
  return [...childrenOf(childOf(parent, 'ol'), 'li'), ...childrenOf(parent, 'navPoint')].flatMap((item) => {
    const [label] = childrenOf(item);
    const href = childOf(item, 'content')?.attributes.src ?? label?.attributes.href;
    const below = entriesOf(item, path, Math.min(level + 1, 6));
    const title = textIn(label).trim();
    return href && title ? [{ title, level, path: resolvePath(path, href), id: href.split('#')[1] }, ...below] : below;
  });
}

async function tableOfContents(archive: Archive, path = ''): Promise<Entry[]> {
  const xml = await archive.optionalXml(path);
  const list = [...findAll(xml, 'nav')].find(({ attributes }) => /\btoc\b/.test(attributes.type ?? ''));
  return entriesOf(list ?? find(xml, 'navMap'), path);
}

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
const parse = (html: string) => parseDocument(html, { recognizeSelfClosing: true, recognizeCDATA: true });
const BLOCK = /^(h\d|p|div|li|td|pre|body|main|section|article|header|hgroup|aside|figure|[oud]l|table|blockquote)$/;

/** Tells whether an element is the innermost block around its first text. */
function isTextBlock({ name, children }: Element): boolean {
  const first = BLOCK.test(name) && children.find((node) => DomUtils.textContent(node).trim());
  return Boolean(first && !('attribs' in first && BLOCK.test(first.name)));
}

/** Many books only style a paragraph as a chapter's heading, or have a picture there. The table of contents supplies one. */
function addHeading(elements: Element[], { title, level, id }: Entry): void {
  const start = id ? elements.findIndex(({ attribs }) => attribs.id === id || attribs.name === id) : 0;
  const target = elements[start];
  const parent = target?.parent;
  const around = parent && 'attribs' in parent && /^(h\d|p)$/.test(parent.name) ? parent : undefined;
  const first = target && (around ?? elements.slice(start).find(isTextBlock));
  if (!first || /^h\d$/.test(first.name)) return;
  if (lettersOf(DomUtils.textContent(first)) === lettersOf(title)) {
    if (first.name === 'p' || first.name === 'div') first.name = `h${level}`;
    return;
  }
  // Programs list a part that has no heading under a name of their own.
  if (/^(section \d+|start|cover)$/i.test(title)) return;
  // A label such as "Chapter 3" may stand above the real heading.
  const next = elements.slice(elements.indexOf(first) + 1).find(isTextBlock);
  if (next && /^h\d$/.test(next.name) && lettersOf(title).endsWith(lettersOf(DomUtils.textContent(next)))) return;
  for (const heading of parse(headingHtml({ runs: [{ text: title }] }, level)).children.slice()) {
    if (target.name === 'body') DomUtils.prependChild(target, heading);
    else DomUtils.prepend(around ?? target, heading);
  }
}

async function chapterHtml(archive: Archive, path: string, entries: Entry[]): Promise<string> {
  let html = '';
  for await (const chunk of archive.chunks(path)) html += chunk;
  const [body] = DomUtils.getElementsByTagName('body', parse(html), true, 1);
  if (!body) return '';
  const elements = DomUtils.findAll(() => true, [body]);
  for (const element of elements) {
    const { attribs } = element;
    // The book's other files have no URLs, so relative links and pictures would lead nowhere.
    for (const name of ['href', 'src', 'data-src'])
      if (!/^(https?|mailto):/i.test(attribs[name] ?? '')) delete attribs[name];
    const role = `${attribs['epub:type']} ${attribs.role} ${attribs.class}`;
    const mark = /pagebreak|backlink|footnote-back|noteref/.test(role) ? DomUtils.textContent(element).trim() : '';
    if (!mark || mark.length > MAX_MARK) continue;
    // A note's number must not join the word before it, and page numbers and links back from a note are not text.
    element.children = [];
    if (role.includes('noteref')) element.children = parse(` [${escapeUTF8(mark.replace(/^\[|\]$/g, ''))}]`).children;
  }
  for (const entry of entries) addHeading(elements, entry);
  return `<div>${DomUtils.getInnerHTML(body, { encodeEntities: 'utf8' })}</div>`;
}

export async function readEpub(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const archive = await Archive.open(source.bytes, 'EPUB');
  const root = find(await archive.xml('META-INF/container.xml'), 'rootfile')?.attributes['full-path'] ?? 'its package';
  const book = await archive.xml(root);
  const items = childrenOf(find(book, 'manifest')).map(
    ({ attributes: { id, href = '', properties = '', ...rest } }) => ({
      id,
      path: resolvePath(root, href),
      isContents: /\bnav\b/.test(properties),
      isPage: /html/.test(rest['media-type'] ?? 'html'),
    }),
  );
  const byId = new Map(items.map((item) => [item.id, item]));
  const spine = find(book, 'spine');
  const chapters = childrenOf(spine).flatMap(({ attributes }) => byId.get(attributes.idref) ?? []);
  const paths = new Set(chapters.filter(({ isPage, isContents }) => isPage && !isContents).map(({ path }) => path));

  // A book whose fonts alone are obfuscated can be read.
  for (const { attributes } of findAll(await archive.optionalXml('META-INF/encryption.xml'), 'CipherReference')) {
    if (paths.has(resolvePath('', attributes.URI ?? '')))
      throw new ConversionError('encrypted', 'the book is locked by DRM');
  }

  const contents = items.find(({ isContents }) => isContents) ?? byId.get(spine?.attributes.toc);
  const entries = await tableOfContents(archive, contents?.path);
  let html = '';
  for (const path of paths)
    html += await chapterHtml(
      archive,
      path,
      entries.filter((entry) => entry.path === path),
    );

  const metadata = find(book, 'metadata');
  const read = (name: string): string => textIn(find(metadata, name));
  const properties = {
    title: read('title'),
    // Shops and Calibre put HTML here.
    description: DomUtils.textContent(parse(read('description').replaceAll('</p>', '</p> '))),
    language: read('language'),
    author: [...findAll(metadata, 'creator')].map(textIn),
    publishedAt: read('date'),
  };
  return fileOutput(source, settings, { html, properties, hasPictures: archive.hasPictures });
}
