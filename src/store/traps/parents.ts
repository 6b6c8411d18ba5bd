import type { UrlRecord } from '../../model/records.js';
import type { Ledger } from '../ledger/ledger.js';

const MAX_REDIRECTS_PASSED = 5;

/** Finds the pages through which URLs were first reached, reading each only once in a transaction. */
export class Parents {
  readonly #ledger: Ledger;
  readonly #byId = new Map<number, UrlRecord>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  async load(ids: (number | null)[]): Promise<void> {
    if (!this.#byId.size) for (const { row } of this.#ledger.tracked()) this.#byId.set(row.id, row);
    const missing = [...new Set(ids)].filter((id) => id !== null && !this.#byId.has(id)) as number[];
    if (missing.length)
      for (const record of await this.#ledger.where('id IN ?', missing)) this.#byId.set(record.id, record);
  }

  /** The page that links to it, behind any redirects. */
  async of(record: UrlRecord): Promise<UrlRecord | undefined> {
    let at: UrlRecord | undefined = record;
    for (let step = 0; at && step < MAX_REDIRECTS_PASSED && (at === record || at.outcome === 'redirect'); step++) {
      await this.load([at.parentId]);
      at = this.#byId.get(at.parentId ?? 0);
    }
    return at;
  }
}
