export { documentCsv } from './document-csv.js';
export { syncMarkdownFolder } from './markdown-folder.js';
export { WarcWriter } from './warc/writer.js';
