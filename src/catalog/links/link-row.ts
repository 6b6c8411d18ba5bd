import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Tables } from '../../db/index.js';
import { compress, type LinkList, openLinkList } from '../../model/index.js';

/** A run ends after one target in so many. Its end depends on no position, so one odd link spoils only its own run. */
const RUN_LENGTH = 16;
const MIN_SHARED = 3;
const ANCHORS_MARK = new Uint8Array(4);

/** A run is shared from its second sighting, so that a page's own "next" link gets no row. Forgetting only costs space. */
const sighted = new LRUCache<string, true>({ max: 5000 });

export const digestOf = (bytes: Uint8Array): string => hash('sha256', bytes, 'base64url').slice(0, 12);

type Packed = Pick<Tables['links'], 'targets' | 'lines'>;

type Range = [from: number, to: number];

function pack({ targetOf, lines }: ReturnType<typeof openLinkList>, ranges: Range[]): Packed {
  const targets = new Set<number>();
  for (const [from, to] of ranges) for (let link = from; link < to; link++) targets.add(targetOf(link));
  if (!targets.size) return { targets: null, lines: null };
  return {
    targets: new Uint8Array(new Int32Array([...targets]).buffer),
    lines: compress(Buffer.concat(ranges.map(([from, to]) => lines(from, to)))),
  };
}

/** Divides a page's links into its own row, and the runs that it shares. Those are packed only on demand. */
export function linkRowOf(urlId: number, list: LinkList, digest: string, partial: boolean) {
  const links = openLinkList(list);
  const { count, around, linkedLength, anchors, targetOf, lines } = links;
  const own: Range[] = [];
  const runs = new Map<string, () => Packed>();
  let contentAt = 0;
  for (let next = 0, to = 1; to <= around; to++) {
    if (to < around && targetOf(to - 1) % RUN_LENGTH) continue;
    const from = next;
    next = to;
    const id = to - from >= MIN_SHARED && digestOf(lines(from, to));
    if (id && sighted.get(id)) {
      runs.set(id, () => pack(links, [[from, to]]));
      continue;
    }
    if (id) sighted.set(id, true);
    own.push([from, to]);
    contentAt += lines(from, to).length;
  }
  const row: Tables['links'] = {
    urlId,
    digest,
    partial: +partial,
    shared: [...runs.keys()].join(' '),
    contentAt,
    linkedLength,
    anchors: anchors && Buffer.concat([ANCHORS_MARK, anchors]),
    ...pack(links, [...own, [around, count]]),
  };
  return { row, runs };
}
