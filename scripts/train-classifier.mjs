// Trains the classifier of main content, and writes src/extract/html/classifier/model.bin. Build before and after.
//   node scripts/train-classifier.mjs FOLDER
// FOLDER holds html/ID.html.gz, and ground-truth.json.gz with the `url`, `type` and wanted `text` of each ID.
// A fifth of the sites is held out, and is only scored.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { chooseByRules, statsWithoutFurniture } from '../dist/extract/html/choose-content.js';
import { addContext } from '../dist/extract/html/classifier/context.js';
import { featuresOf } from '../dist/extract/html/classifier/features.js';
import { chancesOf, FIRST_TREES, nameScores, predict, wordScores } from '../dist/extract/html/classifier/model.js';
import { outlineOf } from '../dist/extract/html/classifier/outline.js';
import { findLandmarks } from '../dist/extract/html/landmarks.js';
import { readMetadata } from '../dist/extract/html/metadata.js';
import { scanPage } from '../dist/extract/html/scanner.js';
import { findUnshown } from '../dist/extract/html/unshown.js';
import { fitTrees } from './classifier/boosting.mjs';
import { compare, labelsOf, wordsOf } from './classifier/labels.mjs';
import { fitNames, fitWords } from './classifier/linear.mjs';

const SECOND_TREES = 100;
const FOLDS = 3;

const folder = process.argv[2];
if (!folder) {
  console.error('usage: node scripts/train-classifier.mjs FOLDER');
  process.exit(2);
}
const read = (...path) => gunzipSync(readFileSync(join(folder, ...path))).toString();

function load([id, { url, type, text }]) {
  const tree = scanPage(read('html', `${id}.html.gz`));
  const metadata = readMetadata(tree, findLandmarks(tree));
  const unshown = findUnshown(tree);
  const stats = statsWithoutFurniture(tree, unshown);
  const byRules = chooseByRules(stats, unshown, metadata);
  const outline = outlineOf(stats, unshown, byRules);
  const words = outline.blocks.map(({ texts }) => wordsOf(texts.map((node) => tree.data(node)).join(' ')));
  const wanted = wordsOf(text ?? '');
  const labels = labelsOf(words, text ?? '');
  const found = words.reduce((sum, own, i) => sum + own.length * labels[i], 0);
  // A block weighs what it can change in its page's F1.
  const scale = Math.max(found, words.flat().length / 8, 100) * (type === 'article' ? 2 : 1.4);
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

/** Each stage learns from what the stage before says about pages that it has not seen, as it will be in use. */
function crossFit(pages, fit, apply) {
  for (let fold = 0; fold < FOLDS; fold++) {
    const model = fit(pages.filter((page) => page.fold !== fold));
    for (const page of pages) if (page.fold === fold) apply(page, model);
  }
  return fit(pages);
}

function train(pages) {
  const linear = crossFit(
    pages,
    (some) => ({ names: fitNames(some), words: fitWords(some) }),
    (page, { names, words }) => {
      const { outline, facts } = page;
      page.rows = featuresOf(outline, facts, { names: nameScores(outline, names), words: wordScores(outline, words) });
    },
  );
  const first = crossFit(
    pages,
    (some) => fitTrees(some, FIRST_TREES, 0.2),
    (page, trees) => Object.assign(page, { chances: predict(page.rows, trees) }),
  );
  for (const { rows, outline, chances } of pages) addContext(rows, outline, chances);
  return { ...linear, first, second: fitTrees(pages, SECOND_TREES, 0.07) };
}

function report(name, pages, keeps) {
  const scores = pages.map((page) => compare(page.words.filter((_, i) => keeps(page, i)).flat(), page.wanted));
  const mean = (key) => (scores.reduce((sum, score) => sum + score[key], 0) / scores.length).toFixed(3);
  console.log(`${name}: F1 ${mean('f1')}, recall ${mean('recall')}`);
}

const pages = Object.entries(JSON.parse(read('ground-truth.json.gz')))
  .map(load)
  .sort((a, b) => a.order - b.order);
const { names, words, first, second } = train(pages.filter((page) => page.isSound && !page.isHeldOut));
writeFileSync(
  new URL('../src/extract/html/classifier/model.bin', import.meta.url),
  Buffer.concat([names, words, first, second].map((part) => Buffer.from(part.buffer))),
);

const heldOut = pages.filter((page) => page.isHeldOut);
for (const page of heldOut) page.chances = chancesOf(page.outline, page.facts, { names, words, first, second });
console.log(`${heldOut.length} of ${pages.length} pages are held out. Their blocks score:`);
report('by the rules', heldOut, (page, i) => page.outline.blocks[i].keptByRules);
report('by their labels', heldOut, (page, i) => page.labels[i]);
for (const least of [0.25, 0.35, 0.45])
  report(`from a chance of ${least}`, heldOut, (page, i) => page.chances[i] >= least);
