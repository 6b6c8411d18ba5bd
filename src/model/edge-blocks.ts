/** The values are stored, so none may change. */
export const BlockKind = {
  text: 0,
  heading: 1,
  /** A short line that ends in a colon, and so introduces the next block. */
  label: 2,
  /** Mostly one or two links. */
  link: 3,
  /** Mostly links, and at least three of them. */
  menu: 4,
  /** All that lies between the two edges, which is the page's own whatever it says. */
  middle: 5,
} as const;
export type BlockKind = (typeof BlockKind)[keyof typeof BlockKind];

/**
 * A paragraph, heading, whole list or whole table near the start or the end of a page's content, where the site's
 * template would be. It ends where the next block starts.
 */
export interface EdgeBlock {
  /** The numbers of its first lines in the text and in the Markdown, from 0. */
  line: number;
  markdownLine: number;
  /** Blocks that read the same have the same hash. */
  hash: number;
  letters: number;
  kind: BlockKind;
  /** The markup makes it part of the same piece of writing as the block before it. */
  continues: boolean;
}

/** `extract/html/kernel/edges.ts` writes a list of these as JSON. */
type Stored = [line: number, markdownLine: number, hash: number, letters: number, kind: BlockKind, continues: number];

export const decodeEdges = (stored: string): EdgeBlock[] =>
  (JSON.parse(stored) as Stored[]).map(([line, markdownLine, hash, letters, kind, continues]) => ({
    line,
    markdownLine,
    hash,
    letters,
    kind,
    continues: continues === 1,
  }));
