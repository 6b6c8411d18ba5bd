/* The plain file formats that several folders write (CSV, JSON Lines and XML), and the messages for file errors. */

export { type Cell, csvLines } from './csv.js';
export { unreadable, unwritable } from './file-errors.js';
export { jsonLine, jsonLines } from './json-lines.js';
export { element, XML_DECLARATION } from './xml-writer.js';
