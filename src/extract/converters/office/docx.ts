import mammoth from 'mammoth';
import { asBuffer } from '../../../model/index.js';
import type { ExtractSettings, Source } from '../../extraction.js';
import type { ConverterOutput } from '../converter.js';
import { fileOutput } from '../generated-html.js';
import { coreProperties, openPackage } from './package.js';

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

export async function readDocx(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const { archive } = await openPackage(source.bytes, 'DOCX');
  let pictures = 0;
  const { value: html } = await mammoth.convertToHtml(
    { buffer: asBuffer(source.bytes) },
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
  return fileOutput(source, settings, { html, properties: await coreProperties(archive), hasPictures: pictures > 0 });
}
