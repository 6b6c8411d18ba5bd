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
import { nameIn, nameInTitle } from '../text/names.js';
import { ByteWriter } from './bytes.js';
import { IS_ENTRY, MAX_NAME_WORDS, TITLE_SHIFT } from './format.js';
import { type Kernel, withKernel } from './kernel.js';
import { REGION_GAP, writeRegion } from './outline.js';
import type { DocumentFacts, Segment } from './segment.js';

/** A document as the index takes it. `number` is its stable integer id. */
export interface Indexable {
  number: number;
  url: string;
  title: string;
  text: Utf8Text;
  markdown: Utf8Text;
  sections: Section[] | undefined;
  /** The lines of its content's links in the link table, and the length of their text. */
  links: { lines: Uint8Array; linkedLength: number };
  details: Pick<Content, 'language' | 'contentType' | 'type' | 'publishedAt' | 'data'>;
}

/** The words of a URL's path and query, without a file's extension. */
const wordsOfUrl = (url: string): string =>
  percentDecode(url.replace(/^[^/]*\/\/[^/]*|\.\w{1,5}$/g, '')).replaceAll('/', ' ');

/** The text before the first section. */
const OPENING = { level: 1, heading: '' };

/** A title, or a section's lines in the kernel's memory. */
interface RegionText {
  from: number;
  to: number;
  level: number;
  /** The text starts with this. */
  heading: string;
  /** The offsets of the heading's name within it. */
  name: [start: number, end: number];
  anchor: number;
}

const wordsBefore = ({ calls }: Kernel, { from, to, heading }: RegionText, end: number): number =>
  end && calls.countWords(from, Math.min(to, from + Buffer.byteLength(heading.slice(0, end))));

const fieldsOf = (level: number, nameWords: number): number =>
  level === 0 ? nameWords << TITLE_SHIFT : nameWords | (level >= ENTRY_LEVEL ? IS_ENTRY : 0);

/** Gives one region to the kernel, adds it to the outline, and returns the position at which the next one starts. */
function addRegion(kernel: Kernel, outlines: ByteWriter, region: RegionText, start: number): number {
  const { from, to, level, heading: written, name, anchor } = region;
  const heading = wordsBefore(kernel, region, written.length);
  const nameStart = wordsBefore(kernel, region, name[0]);
  const nameEnd = Math.max(nameStart, name[1] === written.length ? heading : wordsBefore(kernel, region, name[1]));
  const ofName = fieldsOf(level, Math.min(nameEnd - nameStart, MAX_NAME_WORDS));
  // The rest of a heading counts as a long name. That of an entry is its parameters, which count as text.
  const ofRest = level >= ENTRY_LEVEL ? 0 : fieldsOf(level, MAX_NAME_WORDS);
  const words = kernel.calls.addRegion(from, to, start, heading, nameStart, nameEnd, ofName, ofRest);
  writeRegion(outlines, { start, words, level, heading, nameStart, nameWords: nameEnd - nameStart, anchor });
  return start + words + REGION_GAP;
}

/** Gives one document to the kernel, and writes its outline. */
function addDocument(kernel: Kernel, outlines: ByteWriter, document: Indexable, entry: number): DocumentFacts {
  const { calls } = kernel;
  const { number, url, title, text, details, links } = document;
  const sections = document.sections ?? sectionsFromMarkdown(textOf(text), textOf(document.markdown));
  const anchors = sections.map(({ anchor }) => (anchor ? calls.anchorHash(...kernel.input(anchor)) : 0));

  calls.beginDocument();
  const [titleStart, titleEnd] = kernel.input(title);
  const titleName = nameInTitle(title, sections[0]?.heading);
  let start = addRegion(
    kernel,
    outlines,
    { from: titleStart, to: titleEnd, level: 0, heading: title, name: titleName, anchor: 0 },
    0,
  );
  const [first, end] = kernel.input(text);
  for (let at = -1, from = first, line = 0; at < sections.length; at++) {
    const next = sections[at + 1];
    const to = next ? calls.skipLines(from, end, next.line - line) : end;
    const { level, heading } = at < 0 ? OPENING : (sections[at] as Section);
    const anchor = at < 0 ? 0 : (anchors[at] as number);
    start = addRegion(kernel, outlines, { from, to, level, heading, name: nameIn(heading), anchor }, start);
    from = to;
    line = Math.max(line, next?.line ?? 0);
  }
  calls.markUrl(...kernel.input(wordsOfUrl(url)));
  const target = calls.pageHash(...kernel.input(url));
  calls.addLinks(...kernel.input(links.lines), target);
  const date = Date.parse(details.publishedAt ?? '');
  return {
    entry,
    number,
    url,
    target,
    words: start - REGION_GAP * (sections.length + 2),
    linkShare: Math.min(100, Math.round((100 * links.linkedLength) / Math.max(1, end - first))),
    date: Number.isNaN(date) ? null : date,
    values: valuesOf(url, details),
  };
}

/** Inverts documents in memory. They get the entries from `firstEntry` on. */
export const buildSegment = (indexables: Indexable[], firstEntry: number): Segment =>
  withKernel((kernel) => {
    const outlines = new ByteWriter();
    const outlineEnds: number[] = [];
    kernel.calls.beginSegment();
    const documents = indexables.map((document, at) => {
      const facts = addDocument(kernel, outlines, document, firstEntry + at);
      outlineEnds.push(outlines.length);
      return facts;
    });
    return kernel.segmentAt(kernel.calls.finishSegment(), documents, [outlines.written(), outlineEnds]);
  });
