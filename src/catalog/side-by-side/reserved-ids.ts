import { MustRunAlone } from '../../db/index.js';
import type { CrawlState } from '../../model/index.js';

const MIN_RESERVE = 500;
/** During a longer silence the database may have been replaced by a standby or a backup that lacks the reservation. */
const MAX_SILENCE = 10_000;

/**
 * Ids of one kind that a worker has taken from the state row ahead of time, so that its commits can make rows beside
 * those of others. Each commit reserves for the next ones. The ids that a worker has left when it ends are never used.
 */
export class ReservedIds {
  readonly kind: 'url' | 'document';
  /** Each block has the ids after its first number, up to its second. */
  #blocks: [after: number, through: number][] = [];
  #wanted = MIN_RESERVE;
  #epoch = '';
  /** What the present attempt found in the state row, has taken and has reserved. It counts only once it has committed. */
  #attempt = { at: 0, last: 0, taken: 0, reserved: 0 };

  constructor(kind: ReservedIds['kind']) {
    this.kind = kind;
  }

  /** Begins an attempt. Blocks from before the collection was made anew or started over are void. */
  begin({ id, settingsVersion, last }: CrawlState, now: number): void {
    const epoch = `${id} ${settingsVersion}`;
    if (epoch !== this.#epoch || now - this.#attempt.at > MAX_SILENCE) this.#blocks = [];
    this.#epoch = epoch;
    this.#attempt = { at: now, last: last[this.kind], taken: 0, reserved: 0 };
  }

  take(): number {
    let skipped = this.#attempt.taken++;
    for (const [after, through] of this.#blocks) {
      if (after + skipped < through) return after + skipped + 1;
      skipped -= through - after;
    }
    throw new MustRunAlone();
  }

  /** Keeps twice as many in reserve as any commit has used, whether from here or, running alone, from the state row. */
  reserve({ last }: CrawlState): void {
    const attempt = this.#attempt;
    this.#wanted = Math.max(this.#wanted, 2 * (attempt.taken + last[this.kind] - attempt.last));
    const left = this.#blocks.reduce((sum, [after, through]) => sum + through - after, -attempt.taken);
    // An empty collection is known by its having given out no id.
    if (left < this.#wanted && last[this.kind]) attempt.reserved = 2 * this.#wanted - left;
    last[this.kind] += attempt.reserved;
  }

  /** Takes the state row as the attempt's commit left it. */
  committed({ last }: CrawlState): void {
    let { taken } = this.#attempt;
    for (const block of this.#blocks) {
      const spent = Math.min(taken, block[1] - block[0]);
      block[0] += spent;
      taken -= spent;
    }
    this.#blocks.push([last[this.kind] - this.#attempt.reserved, last[this.kind]]);
    this.#blocks = this.#blocks.filter(([after, through]) => after < through);
  }
}
