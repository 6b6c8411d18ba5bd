import { unescape as percentDecode } from 'node:querystring';
import type { Outline } from './outline.js';
import { linkTo } from './section-links.js';

const simplified = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();

/** The index of the section that a URL's fragment, an anchor or a heading names, or -1. */
export function findSection(outline: Outline, name: string): number {
  const { sections } = outline;
  const fragment = name.replace(/^#/, '');
  const [anchor = '', quoted] = fragment.split(':~:text=');
  const heading = simplified(percentDecode(quoted?.split(',')[0] ?? anchor));
  const tests: ((section: Outline['sections'][number], at: number) => boolean)[] = [
    (section, at) =>
      quoted !== undefined && simplified(section.heading) === heading && linkTo(outline, at).endsWith(`#${fragment}`),
    (section) => quoted === undefined && (section.anchor === anchor || section.anchor === percentDecode(anchor)),
    (section) => simplified(section.heading) === heading,
    // A heading may have a number before its name, or parameters after it.
    (section) => ` ${simplified(section.heading)} `.includes(` ${heading} `),
  ];
  return tests.map((test, kind) => (heading || kind === 1 ? sections.findIndex(test) : -1)).find((at) => at >= 0) ?? -1;
}

/** A section's Markdown with that of the sections below it. For a page of a PDF it is that page. */
export function markdownOfSection({ sections }: Outline, markdown: string, index: number, isPage: boolean): string {
  const own = sections[index];
  const next = sections
    .slice(index + 1)
    .find(({ level, anchor }) => (isPage ? anchor !== own?.anchor : level <= (own?.level ?? 0)));
  return markdown.split('\n').slice(own?.markdownLine, next?.markdownLine).join('\n').trimEnd();
}
