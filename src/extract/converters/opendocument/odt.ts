import type { ExtractSettings, Source } from '../../extraction.js';
import type { ConverterOutput } from '../converter.js';
import { fileOutput } from '../generated-html.js';
import { flowHtml } from '../markup.js';
import { openPackage, propertiesOf, readContent } from './package.js';
import { TextReader } from './text-reader.js';

export async function readOdt(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const archive = await openPackage(source.bytes, 'ODT');
  const { body, styles } = await readContent(archive, 'text');
  const reader = new TextReader(styles);
  const html = flowHtml(reader.flowOf(body)) + flowHtml(reader.footnotes.flow);
  return fileOutput(source, settings, {
    html,
    properties: await propertiesOf(archive),
    hasPictures: archive.hasPictures,
  });
}
