import { asBuffer } from '../model/index.js';
import type { Outline } from './outline.js';

/** A text fragment gives the dash a meaning of its own. */
const escapeText = (text: string): string => encodeURIComponent(text.toWellFormed()).replaceAll('-', '%2D');
const escapeAnchor = (anchor: string): string =>
  anchor.toWellFormed().replace(/[^!#$&-;=?-_a-~]+/g, encodeURIComponent);

/** The indexes of the sections whose headings stand above a section's text, outermost first. */
export function pathOf({ sections, parents }: Outline, section: number): number[] {
  const path: number[] = [];
  for (let at = section; at >= 0; at = parents[at] ?? -1) if (sections[at]?.heading) path.unshift(at);
  return path;
}

/** Browsers go to the first place that has the text, so one that a table of contents has too is told by what follows it. */
function textFragment({ text, sections, offsets }: Outline, section: number): string {
  const heading = sections[section]?.heading ?? '';
  const bytes = asBuffer(text);
  const start = offsets[section] ?? 0;
  const after = bytes.toString('utf8', start + Buffer.byteLength(heading), start + Buffer.byteLength(heading) + 100);
  const following = bytes.indexOf(heading) < start ? /^\s+(\S+(?: \S+)?)\s/.exec(after)?.[1] : undefined;
  return `:~:text=${escapeText(heading)}${following ? `,-${escapeText(following)}` : ''}`;
}

/**
 * A link that lands on a section. One with no anchor is found by its heading's text, and a browser that cannot find that
 * goes to the nearest anchor above it.
 */
export function linkTo(page: Outline, section: number): string {
  const { url, sections } = page;
  const path = pathOf(page, section);
  const own = sections[section]?.anchor ? section : path.at(-1);
  if (own === undefined || url.includes('#')) return url;
  const { anchor, line } = sections[own] ?? {};
  if (anchor) return `${url}#${escapeAnchor(anchor)}`;
  const above = path.map((at) => sections[at]?.anchor).findLast(Boolean) ?? '';
  return line ? `${url}#${escapeAnchor(above)}${textFragment(page, own)}` : url;
}
