export const XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';

/** XML 1.0 cannot hold most control characters, lone surrogates or two non-characters, even as references. */
const ILLEGAL = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const NAMED: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** A parser turns a bare tab or line end in an attribute into a space, so those are escaped too. */
const escaped = (text: string): string =>
  text.replace(ILLEGAL, '').replace(/[&<>"\t\n\r]/g, (found) => NAMED[found] ?? `&#${found.charCodeAt(0)};`);

/** Writes an element with each child on its own line. Only strings and numbers become attributes. */
export function element(name: string, attributes: object, children: string[] = []): string {
  let tag = `<${name}`;
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === 'string' || typeof value === 'number') tag += ` ${key}="${escaped(String(value))}"`;
  }
  return children.length ? `${tag}>\n  ${children.join('\n').replaceAll('\n', '\n  ')}\n</${name}>` : `${tag}/>`;
}
