import type { CommitBatch } from '../../catalog/index.js';
import type { UrlRecord } from '../../model/index.js';

const MAX_REDIRECTS_PASSED = 5;

/** Finds the pages through which URLs were first reached, reading each only once in a transaction. */
export class Parents {
  readonly #commit: CommitBatch;
  readonly #byId = new Map<number, UrlRecord>();

  constructor(commit: CommitBatch) {
    this.#commit = commit;
  }

  async load(ids: (number | null)[]): Promise<void> {
    if (!this.#byId.size) for (const { row } of this.#commit.tracked()) this.#byId.set(row.id, row);
    const missing = [...new Set(ids)].filter((id) => id !== null && !this.#byId.has(id)) as number[];
    if (missing.length)
      for (const record of await this.#commit.select((urls) => urls.where('id', 'in', missing)))
        this.#byId.set(record.id, record);
  }

  async direct({ parentId }: UrlRecord): Promise<UrlRecord | undefined> {
    await this.load([parentId]);
    return this.#byId.get(parentId ?? 0);
  }

  /** The page that links to it, behind any redirects. */
  async of(record: UrlRecord): Promise<UrlRecord | undefined> {
    let at: UrlRecord | undefined = record;
    for (let step = 0; at && step < MAX_REDIRECTS_PASSED && (at === record || at.outcome === 'redirect'); step++)
      at = await this.direct(at);
    return at;
  }
}
