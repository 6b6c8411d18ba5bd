import { decodeHTML } from 'entities/decode';
import type { Content, DocumentData, PageType } from '../../model/index.js';
import { findByline } from './byline.js';
import { Attribute } from './codes.js';
import { isoDate } from './dates.js';
import { findHeadline } from './headline.js';
import { isThing, readJsonLd, type Thing, thingsIn } from './json-ld.js';
import type { Landmarks, Meta } from './landmarks.js';
import { languageOfText } from './language.js';
import { readMicrodata } from './microdata.js';
import { oneLine, type Tree } from './tree.js';
import { typedFieldsOf } from './typed-fields.js';

const MAX_FIELD = 2000;
/** Bounds the work for an element that should hold a few words. */
const MAX_FIELD_NODES = 100;

const TYPES: [PageType, RegExp][] = [
  ['discussion', /\b(?:DiscussionForumPosting|QAPage)\b/],
  ['article', /(?:Article|BlogPosting|\bReport)\b/],
  ['product', /\bProduct(?:Group|Model)?\b/],
];
const AUTHOR_METAS = ['author', 'article:author', 'dc.creator', 'dcterms.creator', 'citation_author', 'parsely-author'];
// biome-ignore format: a list of words
const DATE_METAS = [
  'article:published_time', 'datepublished', 'dcterms.issued', 'dc.date.issued', 'citation_publication_date', 'dc.date', 'pubdate', 'date',
  'citation_date', 'parsely-pub-date', 'sailthru.date', 'publish-date', 'publish_date', 'og:published_time', 'ms.date',
];
const OPEN_GRAPH = /^(?:og|article|product):/;
const WANTED_META = new RegExp(
  `${OPEN_GRAPH.source}|^twitter:|^(?:description|content-language|${[...AUTHOR_METAS, ...DATE_METAS].join('|')})$`,
);
const LANGUAGE = /^\s*([a-z]{2,3}(?:[-_][a-z\d]{1,8}){0,4})\s*(?:,|$)/i;

/** A page describes itself in these places. */
interface Sources {
  tree: Tree;
  landmarks: Landmarks;
  metas: Map<string, string>;
  things: Thing[];
}

export type Metadata = Omit<Content, 'text' | 'markdown' | 'contentType'>;

export function readMetadata(tree: Tree, landmarks: Landmarks, url: string): Metadata {
  const metas = readMetas(tree, landmarks.metas);
  const jsonLd = readJsonLd(tree, landmarks.scripts);
  const sources = { tree, landmarks, metas, things: thingsIn(jsonLd) };
  const type = typeOf(sources);
  return {
    title: titleOf(sources),
    description: metas.get('description') ?? metas.get('og:description') ?? metas.get('twitter:description') ?? null,
    language: languageOf(sources),
    type,
    author: authorOf(sources),
    publishedAt: dateOf(sources, type),
    data: Object.assign(
      dataOf(jsonLd, metas),
      typedFieldsOf([...sources.things, ...readMicrodata(tree, landmarks.items)], metas, url),
    ),
  };
}

/** Corrects and completes what the page declares by what it shows. `text` is its content, in UTF-8. */
export function asShown(
  tree: Tree,
  landmarks: Landmarks,
  declared: Metadata,
  url: string,
  text: Uint8Array,
): Pick<Metadata, 'title' | 'language' | 'author' | 'publishedAt'> {
  const { title, heading } = findHeadline(tree, landmarks.headings, declared, url);
  const { author, publishedAt } = declared;
  const byline =
    heading && !(author && publishedAt) && declared.type !== 'product' ? findByline(tree, heading) : undefined;
  return {
    title,
    language: languageOfText(text, declared.language),
    author: author ?? byline?.author ?? null,
    publishedAt: publishedAt ?? byline?.publishedAt ?? null,
  };
}

function dataOf(jsonLd: unknown[], metas: Map<string, string>): DocumentData {
  const openGraph = [...metas].filter(([name]) => OPEN_GRAPH.test(name));
  const data: DocumentData = {};
  if (jsonLd.length) data.jsonLd = jsonLd;
  if (openGraph.length) data.openGraph = Object.fromEntries(openGraph);
  return data;
}

function titleOf({ tree, landmarks, metas }: Sources): string {
  const title = lineOf(tree, landmarks.title) || metas.get('og:title') || metas.get('twitter:title');
  return field(title || lineOf(tree, landmarks.headings[0])) ?? '';
}

function languageOf({ tree, metas }: Sources): string | null {
  const onRoot = tree.attribute(0, Attribute.lang) || tree.attributeNamed(0, 'xml:lang');
  const declared = onRoot || metas.get('content-language') || metas.get('og:locale');
  return field(LANGUAGE.exec(declared ?? '')?.[1]?.replaceAll('_', '-'));
}

/** Returns the first usable value of the metas with these names. */
function findInMetas(
  metas: Map<string, string>,
  names: string[],
  read: (value: string) => string | undefined,
): string | undefined {
  for (const name of names) {
    const value = metas.get(name);
    const found = value && read(value);
    if (found) return found;
  }
}

const asName = (text: string): string | undefined => (text.trim() && !/^https?:/.test(text) ? text : undefined);
const asDate = (written: unknown): string | undefined =>
  typeof written === 'string' && written ? isoDate(written) : undefined;

function authorOf(sources: Sources): string | null {
  const { tree, landmarks, metas, things } = sources;
  const authors = things.find((thing) => thing.author)?.author;
  const item = findItem(sources, 'author', 0);
  const name =
    asName(authors ? namesOf(authors, things) : '') ??
    findInMetas(metas, AUTHOR_METAS, asName) ??
    asName(item === undefined ? '' : itemValue(tree, findItem(sources, 'name', item) ?? item)) ??
    asName(lineOf(tree, findAuthorLink(tree, landmarks.links)));
  return field(name?.replace(/^\s*by\s/i, ''));
}

function findAuthorLink(tree: Tree, links: number[]): number | undefined {
  return links.find((node) => tree.attribute(node, Attribute.rel) === 'author');
}

function dateOf(sources: Sources, type: PageType): string | null {
  const { tree, landmarks, metas, things } = sources;
  return (
    asDate(things.find((thing) => asDate(thing.datePublished))?.datePublished) ??
    findInMetas(metas, DATE_METAS, isoDate) ??
    asDate(itemValue(tree, findItem(sources, 'datePublished', 0))) ??
    // On any other page, the first time element may be a clock or belong to a listed item.
    asDate(type === 'article' && itemValue(tree, landmarks.times[0])) ??
    null
  );
}

function findItem({ tree, landmarks }: Sources, property: string, within: number): number | undefined {
  return landmarks.items.find(
    (node) =>
      node > within &&
      node < tree.end(within) &&
      tree.attribute(node, Attribute.itemprop)?.split(' ').includes(property),
  );
}

function itemValue(tree: Tree, node: number | undefined): string {
  if (node === undefined) return '';
  return tree.attribute(node, Attribute.content) ?? tree.attribute(node, Attribute.datetime) ?? lineOf(tree, node);
}

function lineOf(tree: Tree, node: number | undefined): string {
  return node === undefined ? '' : tree.line(node, MAX_FIELD_NODES);
}

function field(text: string | undefined): string | null {
  return (text && oneLine(text.slice(0, MAX_FIELD))) || null;
}

/** The first value of each name wins. */
function readMetas(tree: Tree, elements: Meta[]): Map<string, string> {
  const metas = new Map<string, string>();
  for (const { element, name } of elements) {
    if (!WANTED_META.test(name) || metas.has(name)) continue;
    const content = field(tree.attribute(element, Attribute.content));
    if (content) metas.set(oneLine(name), content);
  }
  return metas;
}

function namesOf(authors: unknown, things: Thing[]): string {
  const names = [authors]
    .flat()
    .slice(0, 20)
    .map((author) => {
      if (!isThing(author)) return author;
      return author.name ?? things.find((thing) => thing.name && thing['@id'] && thing['@id'] === author['@id'])?.name;
    });
  return decodeHTML(names.filter((name) => typeof name === 'string').join(', '));
}

function typeOf({ tree, landmarks, things, metas }: Sources): PageType {
  const declared = things.flatMap((thing) => thing['@type']).filter((name) => typeof name === 'string');
  const microdata = landmarks.items.map((node) => tree.attribute(node, Attribute.itemtype) ?? '');
  for (const names of [declared, microdata]) {
    if (!names.length) continue;
    for (const [type, pattern] of TYPES) {
      const count = names.filter((name) => pattern.test(name)).length;
      // Many articles or products make a listing, but many posts make a thread.
      if (count && (count <= 3 || type === 'discussion')) return type;
    }
  }
  const openGraphType = metas.get('og:type')?.toLowerCase() ?? '';
  if (openGraphType === 'article') return 'article';
  if (/^(?:og:)?product/.test(openGraphType)) return 'product';
  const isImage =
    /^(?:ImageObject|Photograph)$/.test(declared[0] ?? '') ||
    /photo|image/.test(openGraphType) ||
    metas.get('twitter:card') === 'photo';
  return isImage ? 'image' : 'other';
}
