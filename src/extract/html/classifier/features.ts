// Describes each block by numbers. After any change here, train the model again with `scripts/train-classifier.mjs`.

import {
  BOILERPLATE,
  BYLINE,
  COMMENTS,
  CONTENT,
  EXTRA,
  FOOTER,
  FRAME,
  HEADING,
  HIDDEN,
  MAIN,
  PREFORMATTED,
  STORY,
  Tag,
} from '../codes.js';
import type { Metadata } from '../metadata.js';
import { traitsOf } from '../vocabulary.js';
import { type Block, type Box, LABEL_LETTERS, type Outline } from './outline.js';
import { Rows } from './rows.js';
import { endsSentence, Wording } from './tokens.js';

/** What the page as a whole claims to be, and whether the rules found an article in it. */
export interface PageFacts extends Pick<Metadata, 'title' | 'description' | 'type' | 'publishedAt' | 'data'> {
  isArticle: boolean;
}

/** The scores that the linear models give to each box's names and to each block's words. */
export interface TokenScores {
  names: Float32Array;
  words: Float32Array;
}

const HINTS = [BOILERPLATE, EXTRA, BYLINE, COMMENTS, HIDDEN, MAIN, CONTENT, STORY, FRAME, FOOTER];
const TAGS = [Tag.article, Tag.li, Tag.form, Tag.button, Tag.aside, Tag.nav, Tag.a, Tag.section];
const MARKS = HINTS.length + TAGS.length;

/** For each box and each hint or tag, finds the share of the page that the nearest such ancestor holds, or 0. */
function marksOf({ boxes }: Outline): Float32Array {
  const marks = new Float32Array(boxes.length * MARKS);
  for (const box of boxes) {
    const at = box.index * MARKS;
    const share = box.letters / boxes[0].letters;
    for (let i = 0, from = box.parent.index * MARKS; i < MARKS; i++) marks[at + i] = marks[from + i] ?? 0;
    if (box.hints) for (const [i, hint] of HINTS.entries()) if (box.hints & hint) marks[at + i] = share;
    const tag = TAGS.indexOf(box.tag);
    if (tag >= 0) marks[at + HINTS.length + tag] = share;
  }
  return marks;
}

function wordsOf(text: string | null): Set<number> {
  const wording = new Wording();
  wording.read(text ?? '', 0, text?.length ?? 0);
  return new Set(wording.words);
}

function shared({ wording: { words } }: Block, others: Set<number>): number {
  let count = 0;
  for (const word of words) if (others.has(word)) count++;
  return count / (Math.max(words.length, others.size) + 1);
}

/** Returns the index of the block that is most likely the page's headline. */
function findHeadline(blocks: Block[], likeTitle: number[]): number {
  const scores = blocks.map(
    ({ tag, linked }, i) =>
      (likeTitle[i] ?? 0) + (tag === Tag.h1 ? 0.7 : traitsOf(tag) & HEADING ? 0.2 : 0) - (linked ? 0.2 : 0),
  );
  return scores.indexOf(scores.reduce((a, b) => Math.max(a, b), -1));
}

/** Returns the nearest box, from `box` outwards, that has at least so many letters. */
function widened(box: Box, letters: number): Box {
  let around = box;
  while (around.letters < letters && around.index) around = around.outer;
  return around;
}

/** Blocks in the same place of a repeated template share this number. */
function slotOf({ box }: Block): number {
  return (Math.imul(Math.imul(box.kind, 31) + box.parent.kind, 31) + box.outer.parent.kind + box.depth) >> 2;
}

function tally(blocks: Block[], keyOf: (block: Block) => number): { count: number; letters: number; first: number }[] {
  const groups = new Map<number, { count: number; letters: number; first: number }>();
  return blocks.map((block, first) => {
    const key = keyOf(block);
    const group = groups.get(key) ?? { count: 0, letters: 0, first };
    if (!group.count++) groups.set(key, group);
    group.letters += block.letters;
    return group;
  });
}

/** Returns a function that gives the mean score of the words in a box. */
function meanScores({ boxes, blocks }: Outline, words: Float32Array): (box: Box) => number {
  const sums = new Float32Array(boxes.length);
  const weights = new Float32Array(boxes.length);
  const add = ({ index }: Box, sum: number, weight: number): void => {
    sums[index] = (sums[index] ?? 0) + sum;
    weights[index] = (weights[index] ?? 0) + weight;
  };
  for (const [i, { box, letters }] of blocks.entries())
    add(box, (words[i] ?? 0) * Math.sqrt(letters), Math.sqrt(letters));
  for (const { parent, index } of boxes.slice(1).reverse()) add(parent, sums[index] ?? 0, weights[index] ?? 0);
  return ({ index }) => (sums[index] ?? 0) / ((weights[index] ?? 0) + 1);
}

/** Listings and threads repeat a template. Returns the largest such list's share of the page, and the most items with prices and with pictures. */
function repetitionIn({ boxes }: Outline): [number, number, number] {
  const lists = new Float32Array(boxes.length);
  let priced = 0;
  let pictured = 0;
  for (const { alike, letters, linked, parent, blocks, prices, images } of boxes) {
    if (alike < 3 || blocks < 2 || letters === parent.letters) continue;
    lists[parent.index] = (lists[parent.index] ?? 0) + letters - linked / 2;
    if (prices) priced = Math.max(priced, alike);
    if (images) pictured = Math.max(pictured, alike);
  }
  return [lists.reduce((a, b) => Math.max(a, b)) / boxes[0].letters, priced, pictured];
}

function describeBlock(rows: Rows, { tag, letters, linked, keptByRules, wording, texts, box }: Block): void {
  const { characters } = wording;
  rows.add(letters, linked / letters, keptByRules / letters, texts.length);
  rows.add(traitsOf(tag) & HEADING ? tag - Tag.h1 + 1 : 7, Number(tag === Tag.p), Number(tag === Tag.li), box.depth);
  rows.add(
    Number(tag === Tag.table || (traitsOf(tag) & PREFORMATTED) !== 0),
    Number(endsSentence(wording.last)),
    wording.digits / characters,
    wording.capitals / characters,
  );
  rows.add(wording.commas, wording.stops, wording.currencies, box.alike);
}

function describeBox(rows: Rows, box: Box, body: Box, names: Float32Array): void {
  const { letters, blocks } = box;
  rows.add(letters / body.letters, box.linked / letters, box.prose / letters, box.prose / (body.prose + 1));
  rows.add(letters / (blocks + 1), box.alike, box.images / (blocks + 1), box.controls / (blocks + 1));
  rows.add(box.prices / (blocks + 1), box.headings / (blocks + 1), box.keptByRules / letters, names[box.index] ?? 0);
}

export function featuresOf(outline: Outline, page: PageFacts, { names, words }: TokenScores): Rows {
  const { blocks, boxes } = outline;
  const [body] = boxes;
  const marks = marksOf(outline);
  const title = wordsOf(page.title);
  const description = wordsOf(page.description);
  const likeTitle = blocks.map((block) => shared(block, title));
  const headline = findHeadline(blocks, likeTitle);
  const copies = tally(blocks, (block) => block.wording.hash >> 2);
  const slots = tally(blocks, slotOf);
  const wordScores = new Map(blocks.map((block, i) => [block, words[i] ?? 0]));
  const beforeHeadline = blocks.slice(0, headline).reduce((sum, block) => sum + block.letters, 0);
  // For each box, this is the share of the page in the smallest box that holds both it and the headline.
  const withHeadline = new Float32Array(boxes.length).fill(1, 0, 1);
  for (let box = blocks[headline]?.box; box?.index; box = box.parent) {
    withHeadline[box.index] = box.letters / body.letters;
  }
  for (const { index, parent } of boxes) withHeadline[index] ||= withHeadline[parent.index] ?? 1;

  const wording = meanScores(outline, words);
  const repetition = repetitionIn(outline);
  const rows = new Rows(blocks.length);
  let before = 0;
  let proseBefore = 0;
  let heading = 0;
  let worstHeading = 0;
  for (const [i, block] of blocks.entries()) {
    const { box } = block;
    if (traitsOf(block.tag) & HEADING) {
      heading = i;
      if (i > headline) worstHeading = Math.min(worstHeading, words[i] ?? 0);
    }
    describeBlock(rows, block);
    rows.add(names[box.index] ?? 0, words[i] ?? 0, words[heading] ?? 0, worstHeading);
    rows.add(likeTitle[i] ?? 0, shared(block, description), i - headline, i - heading);
    rows.add(
      before / body.letters,
      before - beforeHeadline,
      proseBefore / (body.prose + 1),
      withHeadline[box.index] ?? 1,
    );
    rows.add(
      copies[i]?.count ?? 1,
      i - (copies[i]?.first ?? i),
      slots[i]?.count ?? 1,
      (slots[i]?.letters ?? 0) / body.letters,
    );
    rows.add(blocks[i - 1]?.letters ?? 0, blocks[i + 1]?.letters ?? 0, words[i - 1] ?? 0, words[i + 1] ?? 0);
    rows.addAll(marks, box.index * MARKS, MARKS);
    const near = box.outer;
    const middle = widened(near.outer, 400);
    const far = widened(middle.outer, body.letters / 8);
    for (const around of [near, middle, far]) describeBox(rows, around, body, names);
    const opening = ({ firstBlock }: Box) => wordScores.get(firstBlock ?? block) ?? 0;
    rows.add(opening(near), opening(middle), opening(far), near.letters);
    rows.add(
      Number(page.isArticle),
      Number(page.type === 'product'),
      Number(page.type === 'discussion'),
      Number(!page.publishedAt),
    );
    rows.add(body.letters, body.prose / body.letters, body.keptByRules / body.letters, body.prices);
    rows.add(wording(near), wording(middle), wording(far), wording(body));
    rows.add(...repetition, body.prose);
    rows.endRow();
    before += block.letters;
    proseBefore += Math.max(0, block.letters - block.linked - LABEL_LETTERS);
  }
  return rows;
}
