/**
 * A section is a run of lines that is the same part of a document's text and of its Markdown. It ends where the next one
 * starts. Lines before the first section belong to the document as a whole.
 */
export interface Section {
  /** Headings have 1 to 6, and entries such as the terms of a definition list have `ENTRY_LEVEL` or more. */
  level: number;
  /**
   * The section's text starts with this. If it is empty, the section only closes the open sections of its level or
   * deeper, and continues the one around them.
   */
  heading: string;
  /** The fragment of a URL that leads here, not percent-encoded. */
  anchor: string | null;
  /** The numbers of its first lines, from 0. */
  line: number;
  markdownLine: number;
}

export const ENTRY_LEVEL = 7;
/** A section of this level closes no other. A new page of a PDF is one. */
export const CONTINUATION_LEVEL = 255;
export const MAX_HEADING_LENGTH = 200;
/** The rest of a longer document belongs to its last section. */
export const MAX_SECTIONS = 10_000;

/** Cuts a heading that is too long at the end of a word. */
export const shortHeading = (line: string): string =>
  line.length > MAX_HEADING_LENGTH
    ? line.slice(0, MAX_HEADING_LENGTH).replace(/\s+\S{0,40}$|\p{Cs}$/u, '')
    : line.trimEnd();

/** For each section, the index of the one whose heading it lies under, or -1. */
export function parentsOf(sections: readonly { level: number; heading: unknown }[]): number[] {
  const open: number[] = [];
  return sections.map(({ level, heading }, index) => {
    while (open.length && (sections[open.at(-1) as number]?.level ?? 0) >= level) open.pop();
    const parent = open.at(-1) ?? -1;
    if (heading) open.push(index);
    return parent;
  });
}

const lettersOf = (line: string): string => line.replace(/[^\p{L}\p{N}]+/gu, '');

/** Finds the sections of content that came with none, from the headings of its Markdown. They have no anchors. */
export function sectionsFromMarkdown(text: string, markdown: string): Section[] {
  if (!/^#{1,6} /m.test(markdown)) return [];
  const lines = text.split('\n');
  const linesByLetters = new Map<string, number[]>();
  // They are listed from the last, so that the next one can be popped.
  for (let line = lines.length - 1; line >= 0; line--) {
    const written = lines[line] ?? '';
    const letters = written.length <= 2 * MAX_HEADING_LENGTH && lettersOf(written);
    if (letters) linesByLetters.get(letters)?.push(line) ?? linesByLetters.set(letters, [line]);
  }
  const sections: Section[] = [];
  let fence = '';
  /** The text has a line for each one in the Markdown, so a table of contents is not mistaken for the headings. */
  const earlier = new Map<string, number>();
  for (const [markdownLine, written] of markdown.split('\n').entries()) {
    const [, marks = ''] = /^(`{3,}|#{1,6}(?= ))/.exec(written) ?? [];
    if (marks.startsWith('`') && (!fence || written === fence)) fence = fence ? '' : marks;
    if (written.length > 10 * MAX_HEADING_LENGTH) continue;
    const letters = lettersOf(written.replace(/!\[[^\]]*\]\(\S*\)|\]\((?:\\.|[^\s\\)])*\)|^\s*\d+\. /g, ''));
    if (fence || !marks.startsWith('#')) {
      if (linesByLetters.has(letters)) earlier.set(letters, (earlier.get(letters) ?? 0) + 1);
      continue;
    }
    const candidates = linesByLetters.get(letters) ?? [];
    const after = sections.at(-1)?.line ?? -1;
    for (let skipped = earlier.get(letters) ?? 0; skipped > 0 && candidates.length > 1; skipped--) candidates.pop();
    earlier.delete(letters);
    while ((candidates.at(-1) ?? lines.length) <= after) candidates.pop();
    const line = candidates.pop();
    if (line === undefined || sections.length === MAX_SECTIONS) continue;
    sections.push({ level: marks.length, heading: shortHeading(lines[line] ?? ''), anchor: null, line, markdownLine });
  }
  return sections;
}

interface Body {
  text: string;
  markdown: string;
}

/** The sections of content that a program has edited. A heading that it has kept keeps its anchor. */
export function sectionsAfterEdit(sections: string | undefined, before: Body, after: Body): string | undefined {
  if (!sections || (before.text === after.text && before.markdown === after.markdown)) return sections;
  const anchors = new Map<string, (string | null)[]>();
  for (const { heading, anchor } of decodeSections(sections))
    anchors.get(heading)?.push(anchor) ?? anchors.set(heading, [anchor]);
  const found = sectionsFromMarkdown(after.text, after.markdown);
  return encodeSections(
    found.map((section) => ({ ...section, anchor: anchors.get(section.heading)?.shift() ?? null })),
  );
}

type Stored = [level: number, heading: string, anchor: string | null, line: number, markdownLine: number];

export const encodeSections = (sections: Section[]): string =>
  JSON.stringify(
    sections.map(
      ({ level, heading, anchor, line, markdownLine }): Stored => [level, heading, anchor, line, markdownLine],
    ),
  );

export const decodeSections = (stored: string): Section[] =>
  (JSON.parse(stored) as Stored[]).map(([level, heading, anchor, line, markdownLine]) => ({
    level,
    heading,
    anchor,
    line,
    markdownLine,
  }));
