import { hash } from 'node:crypto';
import { DEFAULT_PASSAGE_SIZE, type Passage, textOf, type Utf8Text } from '../model/index.js';
import { type Outline, outlineOf } from './outline.js';
import { linkTo, pathOf } from './section-links.js';
import { type Unit, unitsOf } from './units.js';

/*
 * Passages are not stored. They follow from a document and its cut, which is the size that they were made for and, once
 * the document has been edited, the unit at which each starts. An edit keeps every passage that it has left intact, so
 * it never moves the ends of others.
 */

export interface Cuttable {
  id: string;
  url: string;
  title: string;
  text: Utf8Text;
  markdown: Utf8Text;
  sections: string | null;
  /** As JSON. Null stands for the default size and no edit. */
  cut: string | null;
}

interface Cut {
  size: number;
  starts?: number[];
}

/** Each passage comes with the indexes of the first and the last section that it has text of. */
export type Passages = { passage: Passage; sections: [first: number, last: number] }[];

const parseCut = (cut: string | null): Cut => (cut ? JSON.parse(cut) : { size: DEFAULT_PASSAGE_SIZE });
export const sizeOf = (cut: string | null): number => parseCut(cut).size;
/** The cut of a new document. */
export const cutOf = (size: number): string | null => (size === DEFAULT_PASSAGE_SIZE ? null : JSON.stringify({ size }));

class Cutter {
  readonly units: Unit[];
  readonly #document: Cuttable;
  readonly #outline: Outline;
  readonly #markdown: string;
  readonly #size: number;

  constructor(document: Cuttable, size: number) {
    this.#document = document;
    this.#outline = outlineOf(document);
    this.#markdown = textOf(document.markdown);
    this.#size = size;
    this.units = unitsOf(this.#markdown, this.#outline.sections, size);
  }

  textOf(from: number, to: number): string {
    const { header, start } = this.#unit(from);
    return header + this.#markdown.slice(start, this.#unit(to - 1).end);
  }

  /** A section starts a passage, unless only headings come before it. */
  mustStart(at: number): boolean {
    return at === 0 || (this.#unit(at).section !== this.#unit(at - 1).section && !this.#unit(at - 1).isHeading);
  }

  /** Returns the starts of passages for a run of units. Those of one section are made about equally long. */
  pack(from: number, to: number): number[] {
    const starts: number[] = [];
    for (let first = from, last = from; first < to; first = last) {
      do last++;
      while (last < to && !this.mustStart(last));
      for (let start = first, end = start; start < last; start = end) {
        const rest = this.#length(start, last);
        const aim = rest / Math.ceil(rest / this.#size);
        const isWanted = (at: number): boolean => this.#length(start, at) < aim || this.#unit(at - 1).isHeading;
        for (end = start + 1; end < last && isWanted(end) && this.#length(start, end + 1) <= this.#size; ) end++;
        starts.push(start);
      }
    }
    return starts;
  }

  passages(starts: number[]): Passages {
    const { id, url, title } = this.#document;
    const { sections } = this.#outline;
    const copies = new Map<string, number>();
    return starts.map((start, at) => {
      const end = starts[at + 1] ?? this.units.length;
      const markdown = this.textOf(start, end);
      const copy = copies.get(markdown) ?? 0;
      copies.set(markdown, copy + 1);
      // Of several headings in a row the passage belongs to the innermost, and of several names of one entry to the first.
      let { section } = this.#unit(start);
      for (const next of this.units.slice(start + 1, end))
        if ((sections[next.section]?.level ?? 0) > (sections[section]?.level ?? 0)) section = next.section;
      const passage = {
        id: `${id}_${hash('sha256', `${copy} ${markdown}`).slice(0, 16)}`,
        url,
        link: linkTo(this.#outline, section),
        title,
        headings: pathOf(this.#outline, section).map((index) => sections[index]?.heading ?? ''),
        markdown,
      };
      return { passage, sections: [this.#unit(start).section, this.#unit(end - 1).section] };
    });
  }

  #unit(at: number): Unit {
    return this.units[at] as Unit;
  }

  #length(from: number, to: number): number {
    return this.#unit(from).header.length + this.#unit(to - 1).end - this.#unit(from).start;
  }
}

function cutterOf(document: Cuttable): { cutter: Cutter; starts: number[] } {
  const { size, starts } = parseCut(document.cut);
  const cutter = new Cutter(document, size);
  return { cutter, starts: starts ?? cutter.pack(0, cutter.units.length) };
}

/** In the order of the document. A passage's id is its document's, an underscore, and a hash of its Markdown alone. */
export function passagesOf(document: Cuttable): Passages {
  const { cutter, starts } = cutterOf(document);
  return cutter.passages(starts);
}

/** A passage is recognised by its first unit, and one that starts like many others only among the first few of them. */
const MAX_ALIKE = 8;

/** Cuts the new version of a document. Returns its cut, and the passages of both versions. */
export function recut(
  old: Cuttable,
  edited: Omit<Cuttable, 'cut'>,
  size: number,
): { cut: string; before: Passages; after: Passages } {
  const before = cutterOf(old);
  const kept = new Map<string, { units: number; text: string }[]>();
  if (sizeOf(old.cut) === size)
    before.starts.forEach((start, at) => {
      const end = before.starts[at + 1] ?? before.cutter.units.length;
      const key = before.cutter.textOf(start, start + 1);
      const alike = kept.get(key) ?? [];
      if (alike.length < MAX_ALIKE)
        kept.set(key, [...alike, { units: end - start, text: before.cutter.textOf(start, end) }]);
    });

  const cutter = new Cutter({ ...edited, cut: null }, size);
  const { length } = cutter.units;
  const runs: number[][] = [];
  let loose = 0;
  for (let at = 0; at < length; ) {
    const isIntact = ({ units, text }: { units: number; text: string }): boolean =>
      at + units <= length &&
      cutter.textOf(at, at + units) === text &&
      !Array.from({ length: units - 1 }).some((_, n) => cutter.mustStart(at + 1 + n));
    const intact = kept.get(cutter.textOf(at, at + 1))?.find(isIntact);
    // A new heading must not be left as a passage of its own.
    if (!intact || (loose < at && cutter.units[at - 1]?.isHeading)) at++;
    else {
      runs.push(cutter.pack(loose, at), [at]);
      at += intact.units;
      loose = at;
    }
  }
  const starts = [...runs, cutter.pack(loose, length)].flat();
  return {
    cut: JSON.stringify({ size, starts } satisfies Cut),
    before: before.cutter.passages(before.starts),
    after: cutter.passages(starts),
  };
}
