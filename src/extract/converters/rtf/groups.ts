import { decodeCodePage } from '../code-pages.js';
import { ConversionError } from '../converter.js';
import { checkDepth } from '../xml-tree.js';
import { tokensOf } from './tokens.js';

export interface Word {
  name: string;
  value: number | undefined;
}

/** What stands between a pair of braces, with its text decoded. */
export interface Group {
  /** Its first control word, which says what a special group holds. */
  destination: string;
  /** It starts with `\*`, so a reader that does not know the destination must skip it. */
  isOptional: boolean;
  items: (Group | Word | string)[];
}

/** Maps a font's `\fcharset` to its code page. */
const CODE_PAGES: Record<number, number> = {
  77: 10000,
  128: 932,
  129: 949,
  134: 936,
  136: 950,
  161: 1253,
  162: 1254,
  163: 1258,
  177: 1255,
  178: 1256,
  186: 1257,
  204: 1251,
  222: 874,
  238: 1250,
};

const CHARACTERS = new Map(
  Object.entries({
    '~': '\u00a0',
    _: '-',
    tab: '\t',
    line: '\n',
    emdash: '—',
    endash: '–',
    emspace: ' ',
    enspace: ' ',
    qmspace: ' ',
    bullet: '•',
    lquote: '‘',
    rquote: '’',
    ldblquote: '“',
    rdblquote: '”',
    zwj: '\u200d',
    zwnj: '\u200c',
  }),
);

/** These hold data in hex, which is most of a large file. */
const DATA = new Set(['pict', 'objdata', 'themedata', 'datastore', 'fontfile']);

/** Parses RTF into its outermost group. */
export function parseGroups(rtf: string): { root: Group; hasPictures: boolean } {
  const top: Group = { destination: '', isOptional: false, items: [] };
  /** `fallback` is the number of characters that follow each `\u` for readers without Unicode. */
  let state = { group: top, font: -1, fallback: 1, isData: false };
  const outer: (typeof state)[] = [];
  const fontPages = new Map<number, number>();
  let [defaultPage, defaultFont, toSkip, hasPictures] = [1252, 0, 0, false];
  /** The bytes of one character may come in several tokens. */
  let pending = '';

  function add(text: string): void {
    const { items } = state.group;
    if (typeof items.at(-1) === 'string') items[items.length - 1] += text;
    else items.push(text);
  }

  function readWord({ name, value }: Word): void {
    const { group } = state;
    const character = name === 'u' ? String.fromCharCode(value ?? 0) : CHARACTERS.get(name);
    if (name === 'u') toSkip = state.fallback;
    else if (name === 'uc') state.fallback = value ?? 1;
    else if (name === 'ansicpg') defaultPage = value ?? defaultPage;
    else if (name === 'mac') defaultPage = 10000;
    else if (name === 'deff') defaultFont = value ?? 0;
    else if (name === 'f' || name === 'plain') state.font = value ?? -1;
    else if (name === 'fcharset') fontPages.set(state.font, CODE_PAGES[value ?? 0] ?? 0);
    else if (name === 'cpg') fontPages.set(state.font, value ?? 0);

    if (character) add(character);
    else if (name === '*') group.isOptional ||= group.items.length === 0;
    else if (group.items.push({ name, value }) === 1) {
      group.destination = name;
      state.isData ||= DATA.has(name);
      hasPictures ||= name === 'pict';
    }
  }

  for (const token of tokensOf(rtf)) {
    if (token.kind === 'bytes') {
      if (!state.isData) pending += token.bytes.slice(toSkip);
      toSkip = Math.max(toSkip - token.bytes.length, 0);
      continue;
    }
    if (pending) {
      const page = fontPages.get(state.font < 0 ? defaultFont : state.font) || defaultPage;
      add(/[\x80-\xff]/.test(pending) ? decodeCodePage(Buffer.from(pending, 'latin1'), page) : pending);
    }
    pending = '';
    toSkip = 0;
    if (token.kind === 'word') readWord(token);
    else if (token.kind === 'open') {
      checkDepth(outer.push(state));
      const group: Group = { destination: '', isOptional: false, items: [] };
      state.group.items.push(group);
      state = { ...state, group };
    } else if (outer.length === 1) return { root: state.group, hasPictures };
    else state = outer.pop() ?? state;
  }
  throw new ConversionError('corrupt', 'the file is not a whole RTF document');
}

export const groupsIn = (group: Group | undefined): Group[] =>
  group?.items.filter((item) => typeof item !== 'string' && 'items' in item) ?? [];

/** `\upr` holds a group twice, first in a code page and then, under `\ud`, in Unicode. */
export function findGroup(parent: Group | undefined, name: string): Group | undefined {
  const groups = groupsIn(parent).flatMap((group) =>
    group.destination === 'upr' ? groupsIn(findGroup(group, 'ud')) : group,
  );
  return groups.find(({ destination }) => destination === name);
}

export const valueIn = (group: Group | undefined, name: string): number | undefined =>
  group?.items.find((item): item is Word => typeof item !== 'string' && 'name' in item && item.name === name)?.value;

export const textOfGroup = (group: Group | undefined): string =>
  group?.items
    .map((item) => (typeof item === 'string' ? item : 'items' in item && !item.isOptional ? textOfGroup(item) : ''))
    .join('') ?? '';
