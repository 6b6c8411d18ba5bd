import type { CommitBatch } from '../../catalog/commit-batch.js';
import {
  decodeFingerprint,
  type EncodedFingerprint,
  Flag,
  holdOf,
  type PageFacts,
  type PageSigns,
  type UrlRecord,
  unpack,
  type Visit,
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
import { addFingerprints, storedVersion } from './stored-text.js';

/** No key has more documents than this, so a look-up reads a bounded number of rows however large the collection is. */
const MAX_PER_KEY = 8;

const keysOf = (fingerprint: EncodedFingerprint): number[] => lookupKeys(decodeFingerprint(fingerprint));

export const duplicateDetail = (sourceHash: string | null, original: UrlRecord): string | null =>
  sourceHash === original.sourceHash ? null : 'though not the same bytes';

/** Finds the documents that have the same content as a page, and keeps the index by which they are found. */
export class NearDuplicates {
  readonly #commit: CommitBatch;
  readonly #filed = new Map<number, UrlRecord[]>();
  readonly #versions = new Map<UrlRecord, { contentHash: string | null; version: PageVersion | undefined }>();

  constructor(commit: CommitBatch) {
    this.#commit = commit;
  }

  /** Reads what the visits will be compared with, and files those of the records' documents that are not filed yet. */
  async prepare(records: UrlRecord[], visits: Visit[]): Promise<void> {
    const commit = this.#commit;
    await addFingerprints(commit, records);
    const unfiled = records.filter((one) => one.documents && one.lookupKey === null && !(one.flags & Flag.pushed));
    const fingerprints = [...unfiled.map((one) => one.fingerprint), ...visits.map(({ signs }) => signs?.fingerprint)];
    const keys = new Set(fingerprints.flatMap((fingerprint) => (fingerprint ? keysOf(fingerprint) : [])));
    if (!keys.size) return;
    await commit.select((urls) => urls.where('lookupKey', 'in', [...keys]));
    for (const { row } of commit.tracked()) if (row.lookupKey !== null && keys.has(row.lookupKey)) this.#note(row);
    for (const record of unfiled) this.file(record, []);
  }

  /**
   * Returns the document that a page is a duplicate of, or else the documents that it takes the place of because its
   * URL is plainer. `formerTarget` is the key of the page that it may have been a duplicate of before.
   */
  async find(
    record: UrlRecord,
    page: PageFacts,
    encoded: EncodedFingerprint,
    formerTarget: string | null,
    fetchedAt: number,
  ): Promise<{ original?: UrlRecord; copies: UrlRecord[] }> {
    const commit = this.#commit;
    const fingerprint = decodeFingerprint(encoded);
    const former = formerTarget === null ? [] : [commit.get(formerTarget) ?? []].flat();
    if (former.length) await addFingerprints(commit, former);
    const candidates = new Set([...former, ...lookupKeys(fingerprint).flatMap((key) => this.#under(key))]);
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
      if (!givesWay(other, record)) {
        commit.comparedWith.set(record, other.contentHash);
        return { original: other, copies: [] };
      }
      copies.push(other);
    }
    return { copies };
  }

  /** Files a URL's document. The `copies` lose theirs, since the same content now stands under a better URL. */
  file(record: UrlRecord, copies: UrlRecord[]): void {
    const commit = this.#commit;
    for (const copy of copies) {
      commit.documents.set(copy, [], commit.now);
      if (copy.outcome !== 'indexed' && copy.outcome !== 'unconfirmed') continue;
      copy.outcome = copy.target === record.key ? 'canonical' : 'duplicate';
      copy.target = record.key;
      copy.detail = copy.outcome === 'duplicate' ? duplicateDetail(copy.sourceHash, record) : null;
      commit.comparedWith.set(copy, record.contentHash);
    }
    const keys = record.fingerprint === null ? [] : keysOf(record.fingerprint);
    if (record.lookupKey !== null && keys.includes(record.lookupKey)) return;
    record.lookupKey = keys.find((key) => this.#under(key).length < MAX_PER_KEY) ?? null;
    this.#note(record);
  }

  /** A soft 404 has been found out. The first answers like it may have been indexed, before anything was suspected. */
  recheckAlike(record: UrlRecord, signs: PageSigns): void {
    const fingerprint = decodeFingerprint(signs.fingerprint);
    for (const other of lookupKeys(fingerprint).flatMap((key) => this.#under(key))) {
      const isUnchecked = other.host === record.host && other.visits === 1 && other.lane === null && other !== record;
      if (!isUnchecked || other.fingerprint === null || !sameAnswer(fingerprint, decodeFingerprint(other.fingerprint)))
        continue;
      forgetValidators(other);
      fetchAgain(this.#commit, other);
    }
  }

  #under(key: number): UrlRecord[] {
    return this.#filed.get(key)?.filter(({ lookupKey }) => lookupKey === key) ?? [];
  }

  #note(record: UrlRecord): void {
    const { lookupKey } = record;
    if (lookupKey === null) return;
    this.#filed.set(lookupKey, [...this.#under(lookupKey).filter((other) => other !== record), record]);
  }

  async #versionOf(record: UrlRecord): Promise<PageVersion | undefined> {
    const cached = this.#versions.get(record);
    if (cached && cached.contentHash === record.contentHash) return cached.version;
    const version = await storedVersion(this.#commit, record);
    this.#versions.set(record, { contentHash: record.contentHash, version });
    return version;
  }
}

/** Whether a document gives way to another URL with the same content. Between equals, the one that is indexed stays. */
function givesWay(indexed: UrlRecord, other: UrlRecord): boolean {
  if (indexed.flags & Flag.staged) return false;
  // It names the other as canonical, or redirects to it.
  if (indexed.target === other.key) return true;
  if (indexed.heldAt === null) return comparePlainness(other.url, indexed.url) < 0;
  // A held document stays as it is, unless its content has appeared under a new URL.
  const hasLeft = holdOf(indexed)?.kind === 'gone' || holdOf(indexed)?.kind === 'redirect';
  return hasLeft && other.visits === 0;
}

/** Files the documents of an older format, so that duplicates find them from the first refresh on. */
export async function fileDocuments(commit: CommitBatch, records: UrlRecord[]): Promise<void> {
  const lacking = records.filter(({ documents, fingerprint }) => documents && fingerprint === null);
  if (lacking.length) await new NearDuplicates(commit).prepare(lacking, []);
}
