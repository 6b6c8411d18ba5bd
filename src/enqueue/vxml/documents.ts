import { escapeText } from 'entities';
import { SaxesParser, type SaxesTagPlain } from 'saxes';
import { messageOf } from '../../model/index.js';
import { endTag, readFragment, startTag, TooDeep } from './fragment.js';

/* VXML is Watson Explorer's own form of a document: `document` elements that hold named `content` elements. */

export interface VxmlContent {
  name: string;
  html: string;
  text: string;
  /** False for one that is only stored. */
  indexed: boolean;
}

export interface VxmlDocument {
  url: string | undefined;
  vseKey: string | undefined;
  contents: VxmlContent[];
}

const MAX_DOCUMENTS = 10_000;

type Attributes = Record<string, string | undefined>;

const documentOf = (attributes: Attributes): VxmlDocument => ({
  url: attributes.url,
  vseKey: attributes['vse-key'] || undefined,
  contents: [],
});

/** A content's text is HTML unless its `type` says otherwise. If it holds elements, they are its `markup`. */
function contentOf(
  { name = '', type = 'html', action, indexed, weight }: Attributes,
  text: string,
  markup?: string,
): VxmlContent[] {
  const searchable = indexed !== 'false' && weight !== '-1';
  if (action === 'discard' || (action === 'index-only' && !searchable)) return [];
  const isPlain = type === 'text' || type === 'token';
  const html = isPlain ? escapeText(text.trim()).replace(/\n\s*\n/g, '<p>') : (markup ?? text);
  return [{ name, ...readFragment(html), indexed: searchable }];
}

/** Contents outside any `document` form one together. Other elements, such as `vxml` and `vce`, only group. */
export function readVxml(xml: string): { documents: VxmlDocument[] } | { problem: string } {
  const parser = new SaxesParser({ fragment: true, xmlns: false });
  const loose = documentOf({});
  const documents: VxmlDocument[] = [];
  const open = [loose];
  let content: { tag: SaxesTagPlain; text: string; markup: string; hasElements: boolean } | undefined;
  let restricted = false;

  const addText = (text: string): void => {
    if (content) {
      content.text += text;
      content.markup += escapeText(text);
    } else if (text.trim()) open.at(-1)?.contents.push(...contentOf({}, text));
  };
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('opentag', (tag) => {
    restricted ||= Boolean(tag.attributes.acl);
    if (content) {
      content.text += `<${tag.name}>`;
      content.markup += startTag(tag.name, tag.attributes);
      content.hasElements = true;
    } else if (tag.name === 'content') content = { tag, text: '', markup: '', hasElements: false };
    else if (tag.name === 'document') {
      const document = documentOf(tag.attributes);
      open.push(document);
      documents.push(document);
    }
  });
  parser.on('closetag', (tag) => {
    if (tag === content?.tag) {
      const { text, markup, hasElements } = content;
      open.at(-1)?.contents.push(...contentOf(tag.attributes, text, hasElements ? markup : undefined));
      content = undefined;
    } else if (content) {
      content.text += tag.isSelfClosing ? '' : `</${tag.name}>`;
      content.markup += endTag(tag.name);
    } else if (tag.name === 'document') open.pop();
  });
  try {
    parser.write(xml.replace(/^\s*<\?xml\s[^>]*>/, '')).close();
  } catch (error) {
    if (error instanceof TooDeep) return { problem: error.message };
    return { problem: `its VXML is not well formed: ${messageOf(error).slice(0, 200)}` };
  }

  if (restricted) return { problem: 'it has an acl, but Seine shows every document to all who may search' };
  if (documents.length > MAX_DOCUMENTS) return { problem: 'its VXML holds more than 10,000 documents' };
  if (loose.contents.length) documents.push(loose);
  // An empty push deletes what the URL had, which a faulty connector must not do by accident.
  return documents.length ? { documents } : { problem: 'its VXML holds neither a document nor a content' };
}
