import { readFileSync } from 'node:fs';
import JSZip from 'jszip';
import { FORMATS } from '../../src/extract/formats.js';
import { mediaTypeOf } from '../../src/extract/media-type.js';
import { decodeSections } from '../../src/model/index.js';
import { settingsSchema } from '../../src/settings/schema.js';

const settings = settingsSchema.parse({});

export const officeFixture = (name) =>
  readFileSync(new URL(`../../src/extract/fixtures/office/${name}`, import.meta.url));

/** Converts a file in this thread, by the type that its bytes show. */
export async function converted(bytes) {
  const source = { url: 'https://harbour.example/files/get', contentType: undefined, bytes: Buffer.from(bytes) };
  const read = await FORMATS[mediaTypeOf(source).format].load();
  const { content, links, warnings } = await read(source, settings);
  const sections = decodeSections(content.sections ?? '[]');
  const outline = sections.filter(({ heading }) => heading).map(({ level, heading }) => `${level} ${heading}`);
  return { ...content, sections, outline, links, warnings };
}

/** Packs an archive again. An edit is an entry's new content, a function of its old text, or null to remove it. */
export async function edited(bytes, edits) {
  const zip = await JSZip.loadAsync(bytes);
  for (const [path, edit] of Object.entries(edits)) {
    if (edit === null) zip.remove(path);
    else zip.file(path, typeof edit === 'function' ? edit(await zip.file(path).async('string')) : edit);
  }
  return zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE', compressionOptions: { level: 1 } });
}
