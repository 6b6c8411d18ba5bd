import { type CommitBatch, type FeedKind, horizonsOf } from '../../catalog/index.js';
import { awaitedByConsumer } from '../../delivery/index.js';
import type { Pass } from './state.js';

const PAGE = 2000;

/** Forgets the old deletions of a feed that no sink has yet to hear of, and moves that feed's horizon past them. */
export async function pruneDeletions({ db, state }: CommitBatch, pass: Pass, kind: FeedKind): Promise<boolean> {
  const table = kind === 'documents' ? 'tombstones' : 'passage_changes';
  // The feed's last entry stays, because a follower that has caught up knows its place by it.
  const end = Math.min(pass.oldThrough, state.last.change - 1);
  const positions = db.selectFrom(table).select('seq').where('seq', '>', pass.after).where('seq', '<=', end);
  const page = await positions.orderBy('seq').limit(PAGE).execute();
  const through = page.at(-1)?.seq;
  if (through === undefined) return false;
  const gone = await db
    .deleteFrom(table)
    .where('seq', '>', pass.after)
    .where('seq', '<=', through)
    .$if(kind === 'passages', (rows) => rows.where('deleted', '=', 1))
    .where('firstSeq', 'is not', null)
    .where((eb) => eb.not(awaitedByConsumer(table)))
    .returning(['seq', 'firstSeq'])
    .$narrowType<{ firstSeq: number }>()
    .execute();
  const horizons = horizonsOf(state);
  for (const { seq, firstSeq } of gone) {
    const old = horizons[kind] ?? { from: firstSeq, through: seq };
    horizons[kind] = { from: Math.min(old.from, firstSeq), through: Math.max(old.through, seq) };
  }
  pass.after = through;
  return page.length === PAGE;
}
