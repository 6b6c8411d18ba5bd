import { unescape as percentDecode } from 'node:querystring';
import {
  type Content,
  ENTRY_LEVEL,
  type Section,
  sectionsFromMarkdown,
  textOf,
  type Utf8Text,
} from '../../model/index.js';
import { valuesOf } from '../facets/values.js';
import { type ChunkCache, chunkCache, FIRST_TOKEN, TOKENS, WORDS } from '../text/chunk-cache.js';
import { sectionOffsets } from '../text/lines.js';
import { nameIn, nameInTitle } from '../text/names.js';
import { LINK, PART } from '../text/terms.js';
import { grown } from './bytes.js';
import { anchorHash, type Link, linksIn, pageHash } from './links.js';
import { REGION_GAP, writeRegion } from './outline.js';
import { IN_URL, IS_ENTRY, joinFields, MAX_NAME_WORDS, TITLE_SHIFT, writePosting } from './postings.js';
import { type Segment, SegmentWriter } from './segment.js';

/** A document as the index takes it. `number` is its stable integer id. */
export interface Indexable {
  number: number;
  url: string;
  title: string;
  text: Utf8Text;
  markdown: Utf8Text;
  sections: Section[] | undefined;
  details: Pick<Content, 'language' | 'contentType' | 'type' | 'publishedAt' | 'data'>;
}

const bytesOf = (text: Utf8Text): Uint8Array => (typeof text === 'string' ? Buffer.from(text) : text);

/** An occurrence has these fields. Those of one term are chained in the order in which they were added. */
const NEXT = 0;
const DOCUMENT_AND_FIELDS = 1;
/** For a link's term this is the index of the link. */
const POSITION = 2;
const OCCURRENCE_SIZE = 3;

/** Inverts documents in memory. */
class SegmentBuilder {
  readonly #chunks: ChunkCache = chunkCache();
  readonly #out = new SegmentWriter(1 << 16, 1 << 17);
  readonly #links: Link[] = [];
  readonly #usedTerms: number[] = [];
  #occurrences: Int32Array<ArrayBuffer>;
  #end = OCCURRENCE_SIZE;
  /** The first and the last occurrence of each term. */
  #chains = new Int32Array(2 * this.#chunks.terms.length + 4096);
  #document = 0;
  #position = 0;

  constructor(textBytes: number) {
    this.#occurrences = new Int32Array(textBytes + 64);
  }

  add(document: Indexable, entry: number): void {
    const { number, url, title, details } = document;
    const text = bytesOf(document.text);
    const sections = document.sections ?? sectionsFromMarkdown(textOf(document.text), textOf(document.markdown));
    const offsets = sectionOffsets(text, sections);
    this.#position = 0;
    const titleBytes = Buffer.from(title);
    this.#addRegion(
      titleBytes,
      0,
      titleBytes.length,
      { level: 0, heading: title, anchor: null },
      nameInTitle(title, sections[0]?.heading),
    );
    this.#addRegion(text, 0, offsets[0] ?? text.length, { level: 1, heading: '', anchor: null });
    sections.forEach((section, at) => {
      this.#addRegion(text, offsets[at]!, offsets[at + 1] ?? text.length, section);
    });
    this.#markUrl(url);
    const target = pageHash(url);
    const linkBytes = this.#addLinks(bytesOf(document.markdown), target);
    const date = Date.parse(details.publishedAt ?? '');
    this.#out.endDocument({
      entry,
      number,
      url,
      target,
      words: this.#position - REGION_GAP * (sections.length + 2),
      linkShare: Math.min(100, Math.round((100 * linkBytes) / Math.max(1, text.length))),
      date: Number.isNaN(date) ? null : date,
      values: valuesOf(url, details),
    });
    this.#document++;
  }

  finish(): Segment {
    const chunks = this.#chunks;
    for (const term of this.#usedTerms.map((id) => chunks.terms[id]!).sort()) {
      this.#writeLists(this.#chains[2 * chunks.idOf(term)]!, term[0] === LINK);
      this.#out.endTerm(term);
    }
    return this.#out.finish();
  }

  #addRegion(
    text: Uint8Array,
    from: number,
    to: number,
    section: Pick<Section, 'level' | 'heading' | 'anchor'>,
    [nameFrom, nameTo] = nameIn(section.heading),
  ): void {
    const { level } = section;
    const chunks = this.#chunks;
    const count = (end?: number): number =>
      end === 0 ? 0 : chunks.countWords(Buffer.from(section.heading.slice(0, end)));
    const heading = count(section.heading.length);
    const nameStart = count(nameFrom);
    const nameWords = (nameTo === section.heading.length ? heading : count(nameTo)) - nameStart;
    const fieldsFor = (size: number): number =>
      level === 0 ? size << TITLE_SHIFT : size | (level >= ENTRY_LEVEL ? IS_ENTRY : 0);
    const ofName = fieldsFor(Math.min(nameWords, MAX_NAME_WORDS));
    // The rest of a heading counts as a long name. That of an entry is its parameters, which count as text.
    const ofRest = level >= ENTRY_LEVEL ? 0 : fieldsFor(MAX_NAME_WORDS);

    const start = this.#position;
    const document = this.#document << 8;
    let words = 0;
    for (let record = chunks.next(text, from, to); record; record = chunks.next(text, chunks.end, to)) {
      const { records } = chunks;
      for (let at = record + FIRST_TOKEN, end = at + 2 * records[record + TOKENS]!; at < end; at += 2) {
        const word = words + records[at + 1]!;
        const fields = word >= heading ? 0 : word >= nameStart && word < nameStart + nameWords ? ofName : ofRest;
        this.#addOccurrence(records[at]!, document | fields, start + word);
      }
      words += records[record + WORDS]!;
    }
    writeRegion(this.#out.outlines, {
      start,
      words,
      level,
      heading,
      nameStart,
      nameWords,
      anchor: anchorHash(section.anchor),
    });
    this.#position += words + REGION_GAP;
  }

  #addOccurrence(term: number, documentAndFields: number, position: number): void {
    const at = this.#end;
    this.#end += OCCURRENCE_SIZE;
    if (this.#end > this.#occurrences.length) this.#occurrences = grown(this.#occurrences, this.#end);
    if (2 * term + 2 > this.#chains.length) this.#chains = grown(this.#chains, 2 * term + 2);
    const occurrences = this.#occurrences;
    const chains = this.#chains;
    occurrences[at + DOCUMENT_AND_FIELDS] = documentAndFields;
    occurrences[at + POSITION] = position;
    const last = chains[2 * term + 1]!;
    if (last) occurrences[last + NEXT] = at;
    else {
      chains[2 * term] = at;
      this.#usedTerms.push(term);
    }
    chains[2 * term + 1] = at;
  }

  /** Returns the term's last occurrence if that is in the current document, or else 0. */
  #lastHere(term: number): number {
    const last = this.#chains[2 * term + 1];
    return last && this.#occurrences[last + DOCUMENT_AND_FIELDS]! >> 8 === this.#document ? last : 0;
  }

  #eachTerm(text: Uint8Array, from: number, to: number, use: (term: number) => void): void {
    const chunks = this.#chunks;
    for (let record = chunks.next(text, from, to); record; record = chunks.next(text, chunks.end, to)) {
      for (let token = 0; token < chunks.records[record + TOKENS]!; token++)
        use(chunks.records[record + FIRST_TOKEN + 2 * token]!);
    }
  }

  /** A word of the URL raises a page that has the word, but makes no match by itself. */
  #markUrl(url: string): void {
    const path = Buffer.from(percentDecode(url.replace(/^[^/]*\/\/[^/]*|\.\w{1,5}$/g, '')).replaceAll('/', ' '));
    this.#eachTerm(path, 0, path.length, (term) => {
      const last = this.#lastHere(term);
      if (last) this.#occurrences[last + DOCUMENT_AND_FIELDS]! |= IN_URL;
    });
  }

  /** Returns the length of the text of all links to other pages. */
  #addLinks(markdown: Uint8Array, own: number): number {
    const chunks = this.#chunks;
    const seen = new Set<number>();
    const addTerm = (term: number): void => {
      if (chunks.terms[term]![0] !== PART)
        this.#addOccurrence(chunks.linkIdOf(term), this.#document << 8, this.#links.length - 1);
    };
    let length = 0;
    for (const link of linksIn(markdown)) {
      if (link.page === own) continue;
      length += link.end - link.start;
      // A page that repeats a link has still only one say.
      let identity = (link.page | 0) ^ (link.anchor << 8);
      for (let at = link.start; at < link.end; at++) identity = Math.imul(identity ^ markdown[at]!, 0x01000193);
      if (seen.has(identity >> 1)) continue;
      seen.add(identity >> 1);
      this.#links.push(link);
      const label = unescaped(markdown, link);
      this.#eachTerm(label, 0, label.length, addTerm);
    }
    return length;
  }

  #writeLists(first: number, isLink: boolean): void {
    const occurrences = this.#occurrences;
    const { postings, positions } = this.#out;
    for (let at = first, previous = -1; at; ) {
      const document = occurrences[at + DOCUMENT_AND_FIELDS]! >> 8;
      const start = positions.length;
      let count = 0;
      let fields = 0;
      for (let last = 0; at && occurrences[at + DOCUMENT_AND_FIELDS]! >> 8 === document; at = occurrences[at + NEXT]!) {
        const position = occurrences[at + POSITION]!;
        const own = occurrences[at + DOCUMENT_AND_FIELDS]! & 0xff;
        if (own) fields = joinFields(fields, own);
        if (isLink) this.#writeTarget(this.#links[position]!);
        else positions.varint(position - last);
        last = position;
        count++;
      }
      writePosting(postings, document - previous, count, positions.length - start, fields);
      previous = document;
    }
  }

  #writeTarget({ page, anchor }: Link): void {
    const { positions } = this.#out;
    for (let shift = 0; shift < 32; shift += 8) positions.byte(page >>> shift);
    positions.byte(page / 2 ** 32);
    positions.byte(anchor);
    positions.byte(anchor >> 8);
  }
}

const isMark = (byte: number): boolean => byte === 0x5c || byte === 0x2a;

/** A link's text without Markdown's escapes and emphasis. */
function unescaped(markdown: Uint8Array, { start, end }: Link): Uint8Array {
  const label = markdown.subarray(start, end);
  for (let at = start; at < end; at++) if (isMark(markdown[at]!)) return label.filter((byte) => !isMark(byte));
  return label;
}

/** The documents get the entries from `firstEntry` on. */
export function buildSegment(documents: Indexable[], firstEntry: number): Segment {
  const builder = new SegmentBuilder(documents.reduce((sum, { text }) => sum + Math.min(text.length, 2 ** 20), 0));
  documents.forEach((document, at) => {
    builder.add(document, firstEntry + at);
  });
  return builder.finish();
}
