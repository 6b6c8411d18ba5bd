import { SaxesParser } from 'saxes';
import { messageOf } from '../../model/index.js';
import { type EnqueueFormat, Refusal } from './response.js';

const MAX_DEPTH = 256;
export const MAX_MIB = 64;

interface XmlNode extends Record<string, unknown> {
  node: string;
  items?: XmlNode[];
  text?: string;
}

/** The parser reads on from a bare & to the next semicolon, and complains far from the cause. */
function bareAmpersand(xml: string): string | undefined {
  for (const found of xml.matchAll(/<!\[CDATA\[.*?(?:\]\]>|$)|<!--.*?(?:-->|$)|&(?!#?\w+;)/gs)) {
    if (found[0] === '&') return `line ${xml.slice(0, found.index).split('\n').length}: write a plain & as &amp;.`;
  }
}

/** Returns the JSON form. The elements inside a crawl-data are its content, and stay as they were written. */
function readXml(source: string): unknown {
  const parser = new SaxesParser();
  const top: XmlNode = { node: '' };
  const open = [top];
  const content = { start: 0, depth: 0, hasElements: false };
  const current = (): XmlNode => open.at(-1) ?? top;
  const addText = (text: string): void => {
    const node = current();
    if (node.node === 'crawl-data' || node.node === 'crawl-state' || text.trim()) node.text = (node.text ?? '') + text;
  };

  parser.on('error', ({ message }) => {
    const problem =
      bareAmpersand(source.slice(0, parser.position)) ?? message.replace(/^(\d+):(\d+): /, 'line $1, column $2: ');
    throw new Refusal('invalid-node', `The XML is not well formed: ${problem.slice(0, 200)}`);
  });
  parser.on('doctype', () => {
    throw new Refusal('invalid-node', 'XML with a DOCTYPE is refused. Remove it, or put such content in CDATA.');
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('opentag', ({ name, attributes }) => {
    if (open.length + content.depth > MAX_DEPTH)
      throw new Refusal('invalid-node', `The XML nests more than ${MAX_DEPTH} elements deep.`);
    const parent = current();
    if (parent.node === 'crawl-data') {
      content.depth++;
      content.hasElements = true;
      return;
    }
    const node: XmlNode = { node: name };
    for (const key in attributes) {
      if (key === 'node' || key === 'items' || key === 'text' || key === '__proto__')
        throw new Refusal('invalid-attr', `${name} on line ${parser.line}: there is no attribute "${key}".`);
      if (!/^(xmlns(:|$)|xsi:)/.test(key)) node[key] = attributes[key];
    }
    parent.items ??= [];
    parent.items.push(node);
    open.push(node);
    content.start = parser.position;
    content.hasElements = false;
  });
  parser.on('closetag', () => {
    if (content.depth) return void content.depth--;
    const node = open.pop();
    if (!node || !content.hasElements) return;
    content.hasElements = false;
    node.encoding ??= 'xml';
    node.text = source.slice(content.start, source.lastIndexOf('</', parser.position - 1));
    if (node.encoding === 'xml') return;
    throw new Refusal(
      'malformed-crawl-url',
      `crawl-data on line ${parser.line} holds elements. Set encoding="xml", or put the markup in CDATA.`,
    );
  });
  parser.write(source).close();
  return top.items?.[0];
}

/** The root node of an enqueue document, not checked yet. */
export function parseEnqueue(format: EnqueueFormat, text: string): unknown {
  if (text.length > MAX_MIB * 2 ** 20)
    throw new Refusal('invalid-node', `The request is larger than ${MAX_MIB} MiB. Send it in several calls.`);
  // This also takes off a byte order mark.
  const source = text.trimStart();
  if (!source) throw new Refusal('invalid-node', 'The request is empty. Send a crawl-urls node.');
  if (format === 'xml') return readXml(source);
  try {
    return JSON.parse(source);
  } catch (error) {
    throw new Refusal('invalid-node', `The JSON is not well formed: ${messageOf(error)}`);
  }
}
