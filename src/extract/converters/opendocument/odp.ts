import type { ExtractSettings, Source } from '../../extraction.js';
import type { ConverterOutput } from '../converter.js';
import { fileOutput } from '../generated-html.js';
import type { Flow } from '../markup.js';
import { slideHtml } from '../slides.js';
import { childOf, childrenOf, type XmlElement } from '../xml-tree.js';
import { openPackage, propertiesOf, readContent } from './package.js';
import { TextReader } from './text-reader.js';

/** Frames of these classes hold what every slide repeats. */
const RUNNING = new Set(['header', 'footer', 'date-time', 'page-number']);

export async function readOdp(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const archive = await openPackage(source.bytes, 'ODP');
  const { body, styles } = await readContent(archive, 'presentation');
  const reader = new TextReader(styles);
  function textOn(page: XmlElement | undefined, inTitle: boolean): Flow {
    const shapes = childrenOf(page).filter(
      ({ attributes }) => (attributes.class === 'title') === inTitle && !RUNNING.has(attributes.class ?? ''),
    );
    return reader.flowOf(page && { ...page, children: shapes });
  }
  const slides = childrenOf(body, 'page').map((page, at) => {
    if (styles.property(page.attributes['style-name'], 'drawing-page', 'visibility') === 'hidden') return '';
    const notes = textOn(childOf(page, 'notes'), false);
    return slideHtml({ number: at + 1, title: textOn(page, true), body: textOn(page, false), notes });
  });
  const properties = await propertiesOf(archive);
  return fileOutput(source, settings, { html: slides.join(''), properties, hasPictures: archive.hasPictures });
}
