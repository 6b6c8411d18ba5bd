export { isAbandoned, ownerTag } from './abandoned-file.js';
export { type Cell, csvLines } from './csv.js';
export { errorCode, unreadable, unwritable } from './file-errors.js';
export { jsonLine, jsonLines } from './json-lines.js';
export { readTextFile } from './text-file.js';
export { element, XML_DECLARATION } from './xml-writer.js';
