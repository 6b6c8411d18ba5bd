import type { Highlights, Hit, Section } from './api.js';
import { element } from './dom.js';

const HEADING_SEPARATOR = ' › ';
/** A snippet is cut off after a few lines, so its first match must come within this many characters. */
const MAX_LEAD = 60;

function highlighted(text: string, highlights: Highlights): (Node | string)[] {
  const pieces: (Node | string)[] = [];
  let done = 0;
  for (const [start, end] of highlights) {
    if (start < done) continue;
    pieces.push(text.slice(done, start), element('mark', {}, text.slice(start, end)));
    done = end;
  }
  return [...pieces, text.slice(done)];
}

function snippetOf({ snippet, highlights }: Section): (Node | string)[] {
  const [lead = '', ...rest] = highlighted(snippet, highlights);
  const characters = [...String(lead)];
  if (!rest.length || characters.length <= MAX_LEAD) return [lead, ...rest];
  return [
    `…${characters
      .slice(-MAX_LEAD)
      .join('')
      .replace(/^\S{0,20}\s/, '')}`,
    ...rest,
  ];
}

/** A pushed document may have any scheme, and `javascript:` would run in the visitor's page. */
const isWebLink = (link: string): boolean => /^https?:\/\//i.test(link);

function readableUrl(url: string): string {
  const short = url.startsWith(`${location.origin}/`)
    ? url.slice(location.origin.length)
    : url.replace(/^https?:\/\//, '');
  try {
    return decodeURI(short);
  } catch {
    return short;
  }
}

const line = (name: string, ...content: (Node | string)[]) =>
  content.some(Boolean) && element('span', { class: name, dir: 'auto' }, ...content);

function option(name: string, link: string, ...lines: (Node | false)[]): HTMLElement {
  const target = isWebLink(link) ? { href: link } : { 'aria-disabled': 'true' };
  return element('a', { class: name, role: 'option', tabindex: '-1', ...target }, ...lines);
}

/** Renders a page as a group of options: the page at its best section, and then its other sections. */
export function renderHit(hit: Hit, date: string): HTMLElement {
  const title = hit.title || readableUrl(hit.url);
  // A page's first heading usually repeats its title, or the part of it before the site's name.
  const path = ({ headings }: Section): string =>
    headings.filter((heading, i) => i > 0 || !title.startsWith(heading)).join(HEADING_SEPARATOR);
  const snippet = (section: Section) => line('snippet', ...snippetOf(section));
  return element(
    'div',
    { class: 'hit', role: 'group', 'aria-label': title },
    option(
      'page',
      hit.link,
      line('title', ...highlighted(title, hit.titleHighlights)),
      line('headings', path(hit)),
      snippet(hit),
      line('address', [date, readableUrl(hit.url)].filter(Boolean).join(' · ')),
    ),
    ...hit.sections.map((section) =>
      option('section', section.link, line('headings', path(section)), snippet(section)),
    ),
  );
}
