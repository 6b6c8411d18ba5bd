// Trains the classifier of main content, and writes src/extract/html/classifier/model.bin. Build before and after.
//   node scripts/train-classifier.mjs FOLDER
// FOLDER holds html/ID.html.gz, and ground-truth.json.gz with the `url`, `type` and wanted `text` of each ID.
// A fifth of the sites is held out, and is only scored.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { chooseByRules, statsWithoutFurniture } from '../dist/extract/html/choose-content.js';
import { featuresOf } from '../dist/extract/html/classifier/features.js';
import { chancesOf, nameScores, wordScores } from '../dist/extract/html/classifier/model.js';
import { outlineOf } from '../dist/extract/html/classifier/outline.js';
import { thresholdOf } from '../dist/extract/html/classifier/threshold.js';
import { findLandmarks } from '../dist/extract/html/landmarks.js';
import { readMetadata } from '../dist/extract/html/metadata.js';
import { scanPage } from '../dist/extract/html/scanner.js';
import { findUnshown } from '../dist/extract/html/unshown.js';
import { fitTrees } from './classifier/boosting.mjs';
import { compare, labelsOf, wordsOf } from './classifier/labels.mjs';
import { fitNames, fitWords } from './classifier/linear.mjs';

/** The model reads its trees in fours. */
const TREES = 100;
const RATE = 0.12;
const FOLDS = 5;

const folder = process.argv[2];
if (!folder) {
  console.error('usage: node scripts/train-classifier.mjs FOLDER');
  process.exit(2);
}
const read = (...path) => gunzipSync(readFileSync(join(folder, ...path))).toString();

function load([id, { url, type, text }]) {
  const tree = scanPage(read('html', `${id}.html.gz`));
  const metadata = readMetadata(tree, findLandmarks(tree), 'https://example.com/');
  const unshown = findUnshown(tree);
  const stats = statsWithoutFurniture(tree, unshown);
  const byRules = chooseByRules(stats, unshown, metadata);
  const outline = outlineOf(stats, unshown, byRules);
  const words = outline.blocks.map(({ texts }) => wordsOf(texts.map((node) => tree.data(node)).join(' ')));
  const wanted = wordsOf(text ?? '');
  const labels = labelsOf(words, text ?? '');
  const found = words.reduce((sum, own, i) => sum + own.length * labels[i], 0);
  // A word matters more where little is wanted. Articles are half of the pages, and the easiest, so they count for less.
  const scale = Math.max(100, Math.sqrt(found * words.flat().length)) * (type === 'article' ? 2 : 0.9);
  const site = createHash('sha256')
    .update(URL.parse(url)?.host ?? id)
    .digest();
  return {
    ...{ type, outline, words, wanted, labels },
    facts: { ...metadata, isArticle: byRules.isArticle },
    weights: Float32Array.from(words, (own) => (own.length + 1) / scale),
    // The HTML of some pages lacks the text that was labelled.
    isSound: found > wanted.length / 2 && wanted.length > 0,
    isHeldOut: site[0] % 5 === 0,
    fold: site[1] % FOLDS,
    order: site.readUInt32BE(2),
  };
}

function train(pages) {
  // The trees learn from what the linear models say about pages that those have not seen, as they will in use.
  for (let fold = 0; fold < FOLDS; fold++) {
    const others = pages.filter((page) => page.fold !== fold);
    const [names, words] = [fitNames(others), fitWords(others)];
    for (const page of pages.filter((each) => each.fold === fold)) {
      const { outline, facts } = page;
      page.rows = featuresOf(outline, facts, { names: nameScores(outline, names), words: wordScores(outline, words) });
    }
  }
  return { names: fitNames(pages), words: fitWords(pages), trees: fitTrees(pages, TREES, RATE) };
}

function report(name, pages, keeps) {
  const scores = pages.map((page) => compare(page.words.filter((_, i) => keeps(page, i)).flat(), page.wanted));
  const mean = (key) => (scores.reduce((sum, score) => sum + score[key], 0) / scores.length).toFixed(3);
  console.log(`${name}: F1 ${mean('f1')}, recall ${mean('recall')}`);
}

const pages = Object.entries(JSON.parse(read('ground-truth.json.gz')))
  .map(load)
  .sort((a, b) => a.order - b.order);
const { names, words, trees } = train(pages.filter((page) => page.isSound && !page.isHeldOut));
writeFileSync(
  new URL('../src/extract/html/classifier/model.bin', import.meta.url),
  Buffer.concat([names, words, trees].map((part) => Buffer.from(part.buffer))),
);

const heldOut = pages.filter((page) => page.isHeldOut);
for (const page of heldOut) {
  page.chances = chancesOf(page.outline, page.facts, { names, words, trees });
  page.least = thresholdOf(page.outline.blocks, page.chances);
}
console.log(`${heldOut.length} of ${pages.length} pages are held out. Their blocks score:`);
report('by the rules', heldOut, (page, i) => page.outline.blocks[i].keptByRules);
report('by their labels', heldOut, (page, i) => page.labels[i]);
report('by the model', heldOut, (page, i) => page.chances[i] >= page.least);
