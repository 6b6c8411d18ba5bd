import { sql } from 'kysely';
import type { CommitBatch } from '../../catalog/index.js';
import {
  decodeFingerprint,
  type ExtractedPage,
  type Fingerprint,
  Flag,
  holdOf,
  type UrlRecord,
  unpack,
} from '../../model/index.js';
import {
  comparePlainness,
  lookupKeys,
  mayBeSame,
  type PageVersion,
  sameAnswer,
  sameContent,
} from '../../policy/index.js';
import { fetchAgain, forgetValidators } from '../record/settle.js';
import { comparedWith } from './dependants.js';
import { addFingerprints, storedVersion } from './stored-text.js';

/** No key has more documents than this, so a look-up reads a bounded number of rows however large the collection is. */
const MAX_PER_KEY = 8;

export const duplicateDetail = (sourceHash: string | null, original: UrlRecord): string | null =>
  sourceHash === original.sourceHash ? null : 'though not the same bytes';

/** Finds the documents that have the same content as a page, and keeps the index by which they are found. */
export class NearDuplicates {
  readonly #commit: CommitBatch;
  readonly #byKey = new Map<number, UrlRecord[]>();
  readonly #keys = new Map<Fingerprint, number[]>();
  readonly #versions = new Map<UrlRecord, { contentHash: string | null; version: PageVersion | undefined }>();

  constructor(commit: CommitBatch) {
    this.#commit = commit;
  }

  /** Loads the documents that may match these fingerprints, and registers those of `records` that have no key yet. */
  async prepare(records: UrlRecord[], fingerprints: Fingerprint[]): Promise<void> {
    const commit = this.#commit;
    await addFingerprints(commit, records);
    const unregistered = records.flatMap((record) =>
      record.documents && record.fingerprint && record.lookupKey === null && !(record.flags & Flag.pushed)
        ? { record, fingerprint: decodeFingerprint(record.fingerprint) }
        : [],
    );
    const all = [...unregistered.map(({ fingerprint }) => fingerprint), ...fingerprints];
    const keys = new Set(all.flatMap((fingerprint) => this.#keysOf(fingerprint)));
    if (!keys.size) return;
    await commit.select((urls) => urls.where('lookupKey', 'in', [...keys]));
    // Another worker may be storing the same content from another host.
    commit.side?.reliesOn(sql`"lookupKey" = ANY(${[...keys]})`);
    for (const { row } of commit.tracked())
      if (row.lookupKey !== null && keys.has(row.lookupKey)) this.#addToIndex(row);
    for (const { record, fingerprint } of unregistered) this.register(record, fingerprint, []);
  }

  /**
   * Returns the document that a page is a duplicate of, or else the documents that it takes the place of because its
   * URL is plainer. `formerTarget` is the key of the page that it may have been a duplicate of before.
   */
  async find(
    record: UrlRecord,
    page: ExtractedPage,
    fingerprint: Fingerprint,
    formerTarget: string | null,
    fetchedAt: number,
  ): Promise<{ original?: UrlRecord; copies: UrlRecord[] }> {
    const commit = this.#commit;
    const former = formerTarget === null ? [] : [commit.get(formerTarget) ?? []].flat();
    if (former.length) await addFingerprints(commit, former);
    const candidates = new Set([...former, ...this.#candidatesFor(fingerprint)]);
    const copies: UrlRecord[] = [];
    let version: PageVersion | undefined;
    for (const other of candidates) {
      if (other === record || !other.documents || other.fingerprint === null || other.flags & Flag.pushed) continue;
      if (other.sourceHash !== page.sourceHash) {
        if (!mayBeSame(record.url, fingerprint, other.url, decodeFingerprint(other.fingerprint))) continue;
        version ??= { ...unpack(page.content), url: record.url, fetchedAt };
        const stored = await this.#versionOf(other);
        if (!stored || !sameContent(stored, version)) continue;
      }
      if (!isReplacedBy(other, record)) {
        comparedWith.set(record, other.contentHash);
        return { original: other, copies: [] };
      }
      copies.push(other);
    }
    return { copies };
  }

  /** Gives a document a lookup key. The `copies` lose theirs, since the same content now stands under a better URL. */
  register(record: UrlRecord, fingerprint: Fingerprint, copies: UrlRecord[]): void {
    const commit = this.#commit;
    for (const copy of copies) {
      commit.documents.set(copy, [], commit.now);
      if (copy.outcome !== 'indexed' && copy.outcome !== 'unconfirmed') {
        // The page is failing, and a 304 would leave it with that outcome.
        forgetValidators(copy);
        continue;
      }
      copy.outcome = copy.target === record.key ? 'canonical' : 'duplicate';
      copy.target = record.key;
      copy.detail = copy.outcome === 'duplicate' ? duplicateDetail(copy.sourceHash, record) : null;
      comparedWith.set(copy, record.contentHash);
    }
    const keys = this.#keysOf(fingerprint);
    if (record.lookupKey !== null && keys.includes(record.lookupKey)) return;
    record.lookupKey = keys.find((key) => this.#documentsUnder(key).length < MAX_PER_KEY) ?? null;
    this.#addToIndex(record);
  }

  /** Fetches again the pages that look like this soft 404, since they were indexed before anything was suspected. */
  recheckAlike(record: UrlRecord, fingerprint: Fingerprint): void {
    for (const other of this.#candidatesFor(fingerprint)) {
      const isUnchecked = other.host === record.host && other.visits === 1 && other.lane === null && other !== record;
      if (!isUnchecked || other.fingerprint === null || !sameAnswer(fingerprint, decodeFingerprint(other.fingerprint)))
        continue;
      forgetValidators(other);
      fetchAgain(this.#commit, other);
    }
  }

  #keysOf(fingerprint: Fingerprint): number[] {
    const keys = this.#keys.get(fingerprint) ?? lookupKeys(fingerprint);
    this.#keys.set(fingerprint, keys);
    return keys;
  }

  #candidatesFor(fingerprint: Fingerprint): UrlRecord[] {
    return this.#keysOf(fingerprint).flatMap((key) => this.#documentsUnder(key));
  }

  #documentsUnder(key: number): UrlRecord[] {
    return this.#byKey.get(key)?.filter(({ lookupKey }) => lookupKey === key) ?? [];
  }

  #addToIndex(record: UrlRecord): void {
    const { lookupKey } = record;
    if (lookupKey === null) return;
    this.#byKey.set(lookupKey, [...this.#documentsUnder(lookupKey).filter((other) => other !== record), record]);
  }

  async #versionOf(record: UrlRecord): Promise<PageVersion | undefined> {
    const cached = this.#versions.get(record);
    if (cached && cached.contentHash === record.contentHash) return cached.version;
    const version = await storedVersion(this.#commit, record);
    this.#versions.set(record, { contentHash: record.contentHash, version });
    return version;
  }
}

/** Whether a document is replaced by another URL with the same content. Between equals, the indexed one stays. */
function isReplacedBy(indexed: UrlRecord, other: UrlRecord): boolean {
  if (indexed.flags & Flag.staged) return false;
  // It names the other as canonical, or redirects to it.
  if (indexed.target === other.key) return true;
  if (indexed.heldAt === null) return comparePlainness(other.url, indexed.url) < 0;
  // A held document stays as it is, unless its content has appeared under a new URL.
  const hasLeft = holdOf(indexed)?.kind === 'gone' || holdOf(indexed)?.kind === 'redirect';
  return hasLeft && other.visits === 0;
}

/** Registers the documents of an older format, so that duplicates find them from the first refresh on. */
export async function registerDocuments(commit: CommitBatch, records: UrlRecord[]): Promise<void> {
  const lacking = records.filter(({ documents, fingerprint }) => documents && fingerprint === null);
  if (lacking.length) await new NearDuplicates(commit).prepare(lacking, []);
}
