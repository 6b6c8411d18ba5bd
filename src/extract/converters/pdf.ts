import { fileURLToPath } from 'node:url';
import { getDocumentProxy, getResolvedPDFJS } from 'unpdf';
import {
  builtFile,
  CONTINUATION_LEVEL,
  counted,
  encodeSections,
  MAX_SECTIONS,
  messageOf,
  type Section,
  shortHeading,
} from '../../model/index.js';
import type { ExtractSettings, Source } from '../extraction.js';
import { ConversionError, type ConverterOutput, plainTextOutput, writtenUrls } from './converter.js';
import { headingLevels, type Paragraph, paragraphsOf } from './pdf-layout.js';
import { normalizeProperties } from './properties.js';
import { literalMarkdown } from './text.js';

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

/** Programs write these titles when the author gave none. */
const NO_TITLE =
  /^(untitled|unknown|about:blank|microsoft \w+ - .*|.*\.(docx?|dvi|html?|indd|odt|pdf|ps|qxd|rtf|tex))$/i;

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
  const properties = normalizeProperties({
    title: fields.Title || metadata?.get('dc:title'),
    description: fields.Subject || metadata?.get('dc:description'),
    language: fields.Language,
    author: fields.Author || metadata?.get('dc:creator'),
    publishedAt: PDFDateString.toDateObject(String(fields.CreationDate))?.toJSON() ?? metadata?.get('xmp:createdate'),
  });
  return NO_TITLE.test(properties.title) ? { ...properties, title: '' } : properties;
}

async function readPage(pdf: Pdf, number: number): Promise<{ paragraphs: Paragraph[]; links: string[] }> {
  const page = await pdf.getPage(number);
  const { items } = await page.getTextContent();
  const paragraphs = paragraphsOf(items.filter((item) => 'str' in item));
  const annotations: { url?: string; unsafeUrl?: string; rect: number[] }[] = await page.getAnnotations();
  annotations.sort((a, b) => (b.rect[3] ?? 0) - (a.rect[3] ?? 0));
  const links = annotations.flatMap(({ url, unsafeUrl }) => url ?? unsafeUrl ?? []);
  page.cleanup();
  // A written URL may be cut at the end of a line, so real links are preferred where a page has them.
  if (links.length > 0) return { paragraphs, links };
  return { paragraphs, links: paragraphs.flatMap(({ text }) => [...writtenUrls(text)]) };
}

interface Block {
  text: string;
  markdown: string;
  /** It is 0 unless the block is a heading. */
  level: number;
  page: number;
}

/** Each heading and each page starts a section. PDF viewers open the page that the fragment `page=N` names. */
function sectionsOf(blocks: Block[]): Section[] {
  const sections: Section[] = [];
  let [line, markdownLine] = [0, 0];
  blocks.forEach(({ text, markdown, level, page }, at) => {
    const place = { anchor: `page=${page}`, line, markdownLine };
    if (level) sections.push({ level, heading: shortHeading(text), ...place });
    else if (page !== blocks[at - 1]?.page) sections.push({ level: CONTINUATION_LEVEL, heading: '', ...place });
    line += text.split('\n').length + 1;
    markdownLine += markdown.split('\n').length + 1;
  });
  return sections.slice(0, MAX_SECTIONS);
}

export async function readPdf(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const pdf = await open(source.bytes);
  try {
    const pages = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await readPage(pdf, number).catch(() => undefined);
      if (page) pages.push({ ...page, number });
    }
    const lost = pdf.numPages - pages.length;
    const damage = `${counted(lost, 'page')} of the PDF could not be read`;
    const paragraphs = pages.flatMap((page) => page.paragraphs);
    if (paragraphs.length === 0) {
      if (lost > 0) throw new ConversionError('corrupt', damage);
      throw new ConversionError(
        'scanned',
        'the PDF has no text layer, or its fonts do not say which characters they draw',
      );
    }

    const levels = headingLevels(paragraphs);
    const pageNumbers = pages.flatMap(({ paragraphs, number }) => paragraphs.map(() => number));
    const blocks = paragraphs.map(({ text: written }, at): Block => {
      const level = levels[at] ?? 0;
      const text = level ? written.replaceAll('\n', ' ') : written;
      const markdown = (level ? `${'#'.repeat(level)} ` : '') + literalMarkdown(text);
      return { text, markdown, level, page: pageNumbers[at] ?? 0 };
    });
    const properties = await propertiesOf(pdf);
    const content = {
      ...properties,
      title: properties.title || blocks.slice(0, pages[0]?.paragraphs.length).find(({ level }) => level === 1)?.text,
      text: blocks.map(({ text }) => text).join('\n\n'),
      markdown: blocks.map(({ markdown }) => markdown).join('\n\n'),
      sections: encodeSections(sectionsOf(blocks)),
    };
    const links = pages.flatMap((page) => page.links);
    const output = plainTextOutput(source, settings, content, links);
    if (lost > 0) output.warnings.push(damage);
    return output;
  } finally {
    await pdf.loadingTask.destroy();
  }
}
