import { DomUtils, parseDocument } from 'htmlparser2';
import JSZip from 'jszip';
import mammoth from 'mammoth';
import { asBuffer } from '../../model/index.js';
import type { ExtractSettings, Source } from '../extraction.js';
import { ConversionError, type ConverterOutput, matchesPagePatterns } from './converter.js';
import { readGeneratedHtml } from './generated-html.js';

/** Word keeps an encrypted document in the container of its old binary format, under this name. */
const ENCRYPTED_STREAM = Buffer.from('EncryptedPackage', 'utf16le');

interface Element {
  href?: string;
  children?: Element[];
}

/** In a field such as `HYPERLINK "url" \l "anchor" \o "tip"`, mammoth takes the switches for part of the URL. */
function fixLinks(element: Element): Element {
  if (element.href) element.href = element.href.replace(/" +\\l +"/, '#').split('"', 1)[0];
  element.children?.forEach(fixLinks);
  return element;
}

async function coreProperties(zip: JSZip) {
  const core = parseDocument((await zip.file('docProps/core.xml')?.async('string')) ?? '', { xmlMode: true });
  const read = (name: string): string =>
    DomUtils.textContent(DomUtils.getElementsByTagName((tag) => tag.split(':').at(-1) === name, core, true, 1));
  return {
    title: read('title'),
    description: read('description') || read('subject'),
    language: read('language'),
    author: read('creator'),
    publishedAt: read('created'),
  };
}

export async function readDocx(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const buffer = asBuffer(source.bytes);
  if (buffer.toString('hex', 0, 4) === 'd0cf11e0' && buffer.includes(ENCRYPTED_STREAM)) {
    throw new ConversionError('encrypted', 'the document needs a password');
  }
  const zip = await JSZip.loadAsync(buffer).catch(() => {
    throw new ConversionError('corrupt', 'the file is not a whole DOCX archive');
  });
  let pictures = 0;
  const { value: html } = await mammoth.convertToHtml(
    { buffer },
    {
      styleMap: ["p[style-name='Title'] => h1:fresh"],
      includeEmbeddedStyleMap: false,
      externalFileAccess: false,
      transformDocument: fixLinks,
      // By default mammoth would unpack each picture into a data: URL.
      convertImage: mammoth.images.imgElement(async () => {
        pictures++;
        return { src: '' };
      }),
    },
  );
  const output = readGeneratedHtml(html, source.url, await coreProperties(zip), settings);
  const { text } = output.content;
  if (!text.trim() && pictures > 0) throw new ConversionError('scanned', 'the document has pictures but no text');
  return { ...output, characters: buffer.length, matchesPagePatterns: matchesPagePatterns(text, settings) };
}
