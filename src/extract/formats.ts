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

const OFFICE = 'application/vnd.openxmlformats-officedocument';
const OPEN_DOCUMENT = 'application/vnd.oasis.opendocument';
const PACKED = { binary: true, expands: true };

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
    ...PACKED,
    load: async () => (await import('./converters/pdf/pdf.js')).readPdf,
  },
  docx: {
    mediaTypes: [`${OFFICE}.wordprocessingml.document`],
    extensions: ['docx', 'docm', 'dotx'],
    ...PACKED,
    load: async () => (await import('./converters/office/docx.js')).readDocx,
  },
  pptx: {
    mediaTypes: [`${OFFICE}.presentationml.presentation`],
    extensions: ['pptx', 'pptm', 'ppsx', 'potx'],
    ...PACKED,
    load: async () => (await import('./converters/office/pptx.js')).readPptx,
  },
  xlsx: {
    mediaTypes: [`${OFFICE}.spreadsheetml.sheet`],
    extensions: ['xlsx', 'xlsm', 'xltx'],
    ...PACKED,
    load: async () => (await import('./converters/office/xlsx.js')).readXlsx,
  },
  doc: {
    mediaTypes: ['application/msword'],
    extensions: ['doc'],
    ...PACKED,
    load: async () => (await import('./converters/office/doc.js')).readDoc,
  },
  odt: {
    mediaTypes: [`${OPEN_DOCUMENT}.text`],
    extensions: ['odt', 'ott'],
    ...PACKED,
    load: async () => (await import('./converters/opendocument/odt.js')).readOdt,
  },
  odp: {
    mediaTypes: [`${OPEN_DOCUMENT}.presentation`],
    extensions: ['odp', 'otp'],
    ...PACKED,
    load: async () => (await import('./converters/opendocument/odp.js')).readOdp,
  },
  ods: {
    mediaTypes: [`${OPEN_DOCUMENT}.spreadsheet`],
    extensions: ['ods', 'ots'],
    ...PACKED,
    load: async () => (await import('./converters/opendocument/ods.js')).readOds,
  },
  rtf: {
    mediaTypes: ['application/rtf', 'text/rtf'],
    extensions: ['rtf'],
    ...PACKED,
    load: async () => (await import('./converters/rtf/rtf.js')).readRtf,
  },
  epub: {
    mediaTypes: ['application/epub+zip'],
    extensions: ['epub'],
    ...PACKED,
    load: async () => (await import('./converters/epub.js')).readEpub,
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

export const mainTypeOf = (format: Format): string => FORMATS[format].mediaTypes[0] as string;
