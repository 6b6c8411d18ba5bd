/* Writes a collection out as CSV, as a folder of Markdown files, or as WARC archives. */

export { documentCsv } from './document-csv.js';
export { syncMarkdownFolder } from './markdown-folder.js';
export { WarcWriter } from './warc/writer.js';
