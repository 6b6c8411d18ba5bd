import type { Converter } from './converters/converter.js';

interface FileFormat {
  /** The first media type is the one that a file gets when only its extension identifies it. */
  mediaTypes: string[];
  extensions: string[];
  /** A binary file has no character set and cannot be read in part, so `maxFileSize` applies to it. */
  binary?: boolean;
  /** A small file can grow without bound, so it is converted in a process, whose whole memory can be limited. */
  expands?: boolean;
  /** Converters are loaded on first use, because most crawls never need their libraries. */
  load(): Promise<Converter>;
}

export const DOCX_TYPE = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';

/** The file types that Seine reads. To add a type, write its converter in `converters/` and list it here. */
const formats = {
  html: {
    mediaTypes: ['text/html', 'application/xhtml+xml'],
    extensions: ['html', 'htm'],
    load: async () => (await import('./html/read-html.js')).readHtml,
  },
  pdf: {
    mediaTypes: ['application/pdf', 'application/x-pdf'],
    extensions: ['pdf'],
    binary: true,
    expands: true,
    load: async () => (await import('./converters/pdf.js')).readPdf,
  },
  docx: {
    mediaTypes: [DOCX_TYPE],
    extensions: ['docx'],
    binary: true,
    expands: true,
    load: async () => (await import('./converters/docx.js')).readDocx,
  },
  text: {
    mediaTypes: ['text/plain'],
    extensions: ['txt'],
    load: async () => (await import('./converters/text.js')).readText,
  },
  markdown: {
    mediaTypes: ['text/markdown', 'text/x-markdown'],
    extensions: ['md', 'markdown'],
    // One link reference can be used any number of times.
    expands: true,
    load: async () => (await import('./converters/markdown.js')).readMarkdown,
  },
  xml: {
    mediaTypes: ['application/xml', 'text/xml'],
    extensions: ['xml'],
    load: async () => (await import('./converters/xml.js')).readXml,
  },
} satisfies Record<string, FileFormat>;

export type Format = keyof typeof formats;
export const FORMATS: Record<Format, FileFormat> = formats;

export const formatOf = (mediaType: string): Format | undefined =>
  (Object.keys(formats) as Format[]).find((format) => FORMATS[format].mediaTypes.includes(mediaType));
