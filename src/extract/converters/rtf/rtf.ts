import { isUtf8 } from 'node:buffer';
import { asBuffer } from '../../../model/index.js';
import type { ExtractSettings, Source } from '../../extraction.js';
import { ConversionError, type ConverterOutput } from '../converter.js';
import { fileOutput } from '../generated-html.js';
import { Footnotes, flowHtml } from '../markup.js';
import type { RawProperties } from '../properties.js';
import { BodyReader, headingStyles } from './body.js';
import { findGroup, type Group, parseGroups, textOfGroup, valueIn } from './groups.js';

function propertiesOf(root: Group): RawProperties {
  const info = findGroup(root, 'info');
  const read = (name: string): string => textOfGroup(findGroup(info, name));
  const [year = 0, month = 1, day = 1, hour = 0, minute = 0] = ['yr', 'mo', 'dy', 'hr', 'min'].map((name) =>
    valueIn(findGroup(info, 'creatim'), name),
  );
  return {
    title: read('title'),
    description: read('doccomm') || read('subject'),
    author: read('author'),
    publishedAt: year > 1900 ? new Date(Date.UTC(year, month - 1, day, hour, minute)).toJSON() : undefined,
  };
}

/** Programs that fill in a template often leave their text in UTF-8, where RTF asks for escapes. */
function escapedRtf(bytes: Buffer): string {
  if (!isUtf8(bytes)) return bytes.toString('latin1');
  return bytes.toString().replace(/[\x80-\uffff]/g, (unit) => `{\\uc0\\u${unit.charCodeAt(0)}}`);
}

export async function readRtf(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const { root, hasPictures } = parseGroups(escapedRtf(asBuffer(source.bytes)));
  if (root.destination !== 'rtf') throw new ConversionError('corrupt', 'the file is not an RTF document');
  const footnotes = new Footnotes();
  const html = flowHtml(new BodyReader(headingStyles(root), footnotes).read(root)) + flowHtml(footnotes.flow);
  return fileOutput(source, settings, { html, properties: propertiesOf(root), hasPictures });
}
