import { TextDecoder } from '@exodus/bytes/encoding.js';

const LABELS: Record<number, string> = {
  866: 'ibm866',
  874: 'windows-874',
  932: 'shift_jis',
  936: 'gbk',
  949: 'euc-kr',
  950: 'big5',
  1200: 'utf-16le',
  10000: 'macintosh',
  10007: 'x-mac-cyrillic',
  65001: 'utf-8',
};

/** Decodes text in one of Windows' numbered code pages. An unknown one is taken for Western European. */
export function decodeCodePage(bytes: Uint8Array, page: number): string {
  return new TextDecoder(LABELS[page] ?? `windows-${page >= 1250 && page <= 1258 ? page : 1252}`).decode(bytes);
}
