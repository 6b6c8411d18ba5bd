import type { ExtractSettings, Source } from '../../extraction.js';
import type { Archive } from '../archive.js';
import { ConversionError, type ConverterOutput } from '../converter.js';
import { fileOutput } from '../generated-html.js';
import type { Cell, Flow, Paragraph, Run } from '../markup.js';
import { slideHtml } from '../slides.js';
import { childOf, childrenOf, find, findAll, textIn, type XmlElement } from '../xml-tree.js';
import {
  coreProperties,
  isTrue,
  linkOf,
  openPackage,
  partOfType,
  type Relationships,
  relationshipsOf,
} from './package.js';

/** These placeholders hold what every slide repeats. */
const RUNNING = new Set(['dt', 'ftr', 'hdr', 'sldNum', 'sldImg']);

function runsOf(element: XmlElement, links: Relationships): Run[] {
  if (element.name === 'br') return [{ text: '\n' }];
  if (element.name === 'AlternateContent')
    return childrenOf(childrenOf(element)[0]).flatMap((one) => runsOf(one, links));
  const format = childOf(element, 'rPr');
  const { b, i, baseline = '' } = format?.attributes ?? {};
  const raised = Number.parseFloat(baseline);
  const text = [...findAll(element, 't')].map(textIn).join('');
  if (!text) return [];
  const href = linkOf(links, childOf(format, 'hlinkClick')?.attributes.id);
  return [
    { text, bold: isTrue(b), italic: isTrue(i), script: raised ? (raised > 0 ? 'sup' : 'sub') : undefined, href },
  ];
}

/** `hasBullets` says whether a paragraph has one unless it says otherwise. */
function paragraphsOf(body: XmlElement | undefined, links: Relationships, hasBullets = false): Paragraph[] {
  return [...findAll(body, 'p')].map((paragraph) => {
    const format = childOf(paragraph, 'pPr');
    const ordered = Boolean(childOf(format, 'buAutoNum'));
    const isItem = ordered || childOf(format, 'buChar') || (hasBullets && !childOf(format, 'buNone'));
    return {
      runs: childrenOf(paragraph).flatMap((child) => runsOf(child, links)),
      item: isItem ? { depth: Number(format?.attributes.lvl) || 0, ordered } : undefined,
    };
  });
}

function tableOf(table: XmlElement, links: Relationships): Cell[][] {
  return childrenOf(table, 'tr').map((row) =>
    childrenOf(row, 'tc')
      .filter(({ attributes }) => !isTrue(attributes.hMerge) && !isTrue(attributes.vMerge))
      .map((cell) => ({
        flow: paragraphsOf(cell, links),
        columns: Number(cell.attributes.gridSpan ?? 1),
        rows: Number(cell.attributes.rowSpan ?? 1),
      })),
  );
}

/** A chart gives its titles, and a table with a row for each series. */
function chartOf(chart: XmlElement | undefined): Flow {
  const cell = (text: string): Cell => ({ flow: [{ runs: [{ text }] }] });
  const values = (series: XmlElement | undefined, name: string): string[] =>
    [...findAll(childOf(series, name), 'v')].map(textIn);
  const series = [...findAll(chart, 'ser')];
  const rows = series.map((one) => [values(one, 'tx').join(' '), ...values(one, 'val')]);
  const titles = [...findAll(chart, 'title')].flatMap((title) => paragraphsOf(title, new Map()));
  if (rows.length === 0) return titles;
  return [...titles, { table: [['', ...values(series[0], 'cat')], ...rows].map((row) => row.map(cell)) }];
}

/** Lists the shapes in the order in which a screen reader takes them. */
function* shapesOf(group: XmlElement | undefined): Generator<XmlElement> {
  for (const shape of childrenOf(group)) {
    if (isTrue(childOf(childrenOf(shape)[0], 'cNvPr')?.attributes.hidden)) continue;
    if (shape.name === 'grpSp') yield* shapesOf(shape);
    else if (shape.name === 'AlternateContent') yield* shapesOf(childrenOf(shape)[0]);
    else yield shape;
  }
}

async function readShapes(archive: Archive, page: XmlElement | undefined, links: Relationships, isSlide: boolean) {
  const title: Flow[] = [];
  const body: Flow[] = [];
  const part = (id: string | undefined) => archive.optionalXml(links.get(id)?.target);
  for (const shape of shapesOf(find(page, 'spTree'))) {
    const placeholder = find(childrenOf(shape)[0], 'ph');
    const type = placeholder ? (placeholder.attributes.type ?? 'obj') : '';
    if (RUNNING.has(type)) continue;
    const text = paragraphsOf(childOf(shape, 'txBody'), links, isSlide && (type === 'obj' || type === 'body'));
    (type === 'title' || type === 'ctrTitle' ? title : body).push(text);
    for (const graphic of childrenOf(find(childOf(shape, 'graphic'), 'graphicData'))) {
      if (graphic.name === 'tbl') body.push([{ table: tableOf(graphic, links) }]);
      else if (graphic.name === 'chart') body.push(chartOf(await part(graphic.attributes.id)));
      // This is a SmartArt diagram.
      else if (graphic.name === 'relIds') body.push(paragraphsOf(await part(graphic.attributes.dm), new Map(), true));
    }
  }
  return { title: title.flat(), body: body.flat() };
}

export async function readPptx(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const { archive, main } = await openPackage(source.bytes, 'PPTX');
  const parts = await relationshipsOf(archive, main);
  const listed = childrenOf(find(await archive.xml(main), 'sldIdLst'));
  let html = '';
  for (const [at, { attributes }] of listed.entries()) {
    const path = parts.get(attributes.id)?.target ?? `slide ${at + 1}`;
    const slide = childOf(await archive.xml(path), 'sld');
    if (!slide) throw new ConversionError('corrupt', `slide ${at + 1} is damaged`);
    if (!isTrue(slide.attributes.show ?? '1')) continue;
    const links = await relationshipsOf(archive, path);
    const notesPath = partOfType(links, 'notesSlide');
    const notesLinks = notesPath ? await relationshipsOf(archive, notesPath) : new Map();
    const notes = await readShapes(archive, await archive.optionalXml(notesPath), notesLinks, false);
    html += slideHtml({ number: at + 1, ...(await readShapes(archive, slide, links, true)), notes: notes.body });
  }
  return fileOutput(source, settings, {
    html,
    properties: await coreProperties(archive),
    hasPictures: archive.hasPictures,
  });
}
