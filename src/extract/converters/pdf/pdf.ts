import { fileURLToPath } from 'node:url';
import { getDocumentProxy, getResolvedPDFJS } from 'unpdf';
import { asBuffer, builtFile, counted, MAX_SECTIONS, messageOf } from '../../../model/index.js';
import type { ExtractSettings, Source } from '../../extraction.js';
import { type Block, contentOf, textBlock } from '../blocks.js';
import { ConversionError, type ConverterOutput, plainTextOutput, writtenUrls } from '../converter.js';
import { savedProperties } from '../properties.js';
import { headingLevels, markOutline, type OutlineEntry } from './headings.js';
import { joinPieces, piecesOf } from './lines.js';
import { BULLET, type Paragraph, paragraphsOf } from './paragraphs.js';
import { inReadingOrder } from './reading-order.js';
import { type Page, withoutRunningText } from './running-text.js';

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

// PDF.js is loaded with this module, so that loading counts against no file's time or memory.
const { PDFDateString } = await getResolvedPDFJS();

/** Without Adobe's CMaps, PDF.js drops the text of many Chinese, Japanese and Korean fonts and reports nothing. */
const OPTIONS = {
  verbosity: 0,
  cMapUrl: `${fileURLToPath(builtFile('extract/cmaps'))}/`,
  cMapPacked: true,
  // unpdf sets these when it finds pdfjs-dist installed, and a file must read the same whether it is or not.
  disableFontFace: true,
  standardFontDataUrl: undefined,
};

async function open(bytes: Uint8Array): Promise<Pdf> {
  try {
    // PDF.js takes over the buffer that it is given, and refuses a Node Buffer.
    return await getDocumentProxy(new Uint8Array(bytes), OPTIONS);
  } catch (error) {
    if (error instanceof Error && error.name === 'PasswordException') {
      throw new ConversionError('encrypted', 'the PDF needs a password');
    }
    if (/encrypt/i.test(messageOf(error))) throw new ConversionError('encrypted', 'the PDF needs a key');
    throw new ConversionError('corrupt', `the file is not a whole PDF: ${messageOf(error)}`);
  }
}

async function propertiesOf(pdf: Pdf) {
  const { info, metadata } = await pdf.getMetadata();
  const fields: Record<string, unknown> = { ...info };
  return savedProperties({
    title: fields.Title || metadata?.get('dc:title'),
    description: fields.Subject || metadata?.get('dc:description'),
    language: fields.Language,
    author: fields.Author || metadata?.get('dc:creator'),
    publishedAt: PDFDateString.toDateObject(String(fields.CreationDate))?.toJSON() ?? metadata?.get('xmp:createdate'),
  });
}

async function readPage(pdf: Pdf, number: number): Promise<Page & { links: string[] }> {
  const page = await pdf.getPage(number);
  const { items } = await page.getTextContent();
  const runs = items.filter((item) => 'str' in item);
  const annotations: { url?: string; unsafeUrl?: string; rect: number[] }[] = await page.getAnnotations();
  annotations.sort((a, b) => (b.rect[3] ?? 0) - (a.rect[3] ?? 0));
  const links = annotations.flatMap(({ url, unsafeUrl }) => url ?? unsafeUrl ?? []);
  page.cleanup();
  return { number, ...piecesOf(runs, page.view), links };
}

/** Returns the entries of the outline by page. One that leads nowhere is left out. */
async function outlineOf(pdf: Pdf, pages: Page[]): Promise<Map<number, OutlineEntry[]>> {
  type Item = Awaited<ReturnType<Pdf['getOutline']>>[number];
  const heights = new Map(pages.map(({ number, height }) => [number, height]));
  const byPage = new Map<number, OutlineEntry[]>();
  let count = 0;
  async function add({ title, dest }: Item, level: number): Promise<void> {
    const [target, view, ...place] = (typeof dest === 'string' ? await pdf.getDestination(dest) : dest) ?? [];
    const page = 1 + (typeof target === 'number' ? target : await pdf.getPageIndex(target));
    const top = place[view?.name === 'XYZ' ? 1 : 0];
    const entry = { title, level, y: typeof top === 'number' ? (heights.get(page) ?? 0) - top : 0 };
    byPage.get(page)?.push(entry) ?? byPage.set(page, [entry]);
  }
  async function addAll(items: Item[], level: number): Promise<void> {
    for (const item of items) {
      if (++count > MAX_SECTIONS) return;
      await add(item, level).catch(() => {});
      await addAll(item.items, level + 1);
    }
  }
  await addAll((await pdf.getOutline().catch(() => null)) ?? [], 1);
  return byPage;
}

/** The dictionary of a picture is never compressed or encrypted, so it can be found without decoding the picture. */
function hasPictures(bytes: Uint8Array): boolean {
  return ['/Subtype/Image', '/Subtype /Image'].some((entry) => asBuffer(bytes).includes(entry));
}

const hasText = ({ lines }: Page): boolean => lines.length > 0;

/** PDF viewers open the page that the fragment `page=N` names. */
function blockOf({ text, page }: Paragraph, level: number): Block {
  const isItem = !level && BULLET.test(text) && text.length > 2;
  const block = textBlock(isItem ? text.replace(BULLET, '') : text, level, `page=${page}`);
  return isItem ? { ...block, markdown: `- ${block.markdown.replaceAll('\n', '\n  ')}` } : block;
}

export async function readPdf(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const pdf = await open(source.bytes);
  try {
    const read = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await readPage(pdf, number).catch(() => undefined);
      if (page) read.push(page);
    }
    const lost = pdf.numPages - read.length;
    const damage = `${counted(lost, 'page')} of the PDF could not be read`;
    const bodies = withoutRunningText(read);
    const blank = bodies.filter((page) => !hasText(page)).length;
    // A scanner may stamp its name or a number on each page, so running text alone does not make a text layer.
    const isScanned = blank >= read.length / 4 && hasPictures(source.bytes);
    const kept = blank < read.length || isScanned ? bodies : read;
    if (!kept.some(hasText)) {
      if (lost > 0) throw new ConversionError('corrupt', damage);
      throw new ConversionError(
        'scanned',
        'the PDF has no text layer, or its fonts do not say which characters they draw',
      );
    }

    const pages = kept.map((page) => ({ ...page, lines: joinPieces(inReadingOrder(page.lines)) }));
    const outline = await outlineOf(pdf, pages);
    for (const { lines, number } of pages) markOutline(lines, outline.get(number) ?? []);
    const paragraphs = paragraphsOf(pages);
    const levels = headingLevels(paragraphs);
    const blocks = paragraphs.map((paragraph, at) => blockOf(paragraph, levels[at] ?? 0));

    const properties = await propertiesOf(pdf);
    const firstHeading = blocks.find(({ level, anchor }) => level === 1 && anchor === blocks[0]?.anchor);
    const content = { ...properties, title: properties.title || firstHeading?.text, ...contentOf(blocks) };
    // A written URL may be cut at the end of a line, so real links are preferred where a page has them.
    const linked = new Set(read.filter(({ links }) => links.length > 0).map(({ number }) => number));
    const written = paragraphs.flatMap(({ text, page }) => (linked.has(page) ? [] : [...writtenUrls(text)]));
    const output = plainTextOutput(source, settings, content, [...read.flatMap(({ links }) => links), ...written]);
    if (lost > 0) output.warnings.push(damage);
    if (isScanned) output.warnings.push(`${counted(blank, 'page')} of the PDF had no text, and may be scanned`);
    return output;
  } finally {
    await pdf.loadingTask.destroy();
  }
}
