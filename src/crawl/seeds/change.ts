import type { CommitBatch } from '../../catalog/index.js';
import { urlKey } from '../../model/index.js';
import type { ChangeResult, SettingsChange } from '../configure.js';
import { closeList, withdrawOthers } from './lists.js';
import { addSeeds } from './seeds.js';
import { markWithdrawn, settleWithdrawals } from './withdrawal.js';

/** Adds and withdraws in one commit, so that no kill leaves the old seeds gone and the new ones missing. */
export async function changeSeeds(
  commit: CommitBatch,
  seeds: string[],
  { trusted, withdrawn, list }: SettingsChange,
): Promise<{ added: number; kept: ChangeResult['kept'] }> {
  const { db, state } = commit;
  const withdraws = withdrawn === 'others' || withdrawn.length > 0 || Boolean(list?.replacing);
  let added = 0;
  // A follower's seeds wait until it stops following.
  if (!state.following) {
    added += await addSeeds(commit, trusted, true, withdraws);
    added += await addSeeds(commit, seeds, false, withdraws);
    await commit.flush();
  }
  const named = new Set(seeds.map(urlKey));
  let kept: ChangeResult['kept'];
  if (withdrawn === 'others') await withdrawOthers(db, list, named);
  else {
    await markWithdrawn(db, withdrawn.map(urlKey));
    kept = list && (await closeList(db, list, named));
  }
  // The new lines of a damaged list stay marked as replacements, until a later reading does withdraw the old seeds.
  if ((withdraws && !kept) || state.awaitedSeeds.length) await settleWithdrawals(commit);
  return { added, kept };
}
