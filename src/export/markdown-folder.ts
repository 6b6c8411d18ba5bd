import { createReadStream } from 'node:fs';
import { lstat, mkdir, readdir, readFile, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { unwritable } from '../files/index.js';
import { type Document, errorCode } from '../model/index.js';
import { isAbandoned, ownerTag } from './abandoned-file.js';
import { idInFrontMatter, isUnedited, markdownFile } from './markdown-file.js';
import { markdownPaths, pathKey } from './markdown-names.js';

interface FolderChanges {
  written: number;
  unchanged: number;
  removed: number;
  /** These paths were not updated, because the user's own edit, file or link is in the way. */
  skipped: string[];
}

/** A collection, as a folder knows it. */
interface Owner {
  id: string;
  name: string;
}

/** The change feed is read from its start, and only if some file matches no document. */
type Feed = AsyncIterable<{ type: string; id: string }[]>;

const ignore = (): undefined => undefined;

const startOf = (file: string): Promise<string> => text(createReadStream(file, { end: 255 }));

/** Makes one pass over a folder without following symbolic links. Paths are relative to the folder and use `/`. */
class FolderSync {
  readonly changes: FolderChanges = { written: 0, unchanged: 0, removed: 0, skipped: [] };
  readonly #root: string;
  readonly #tempFile: string;
  /** Holds the folder's files by path key. `id` is set on a file that Seine wrote and no document has claimed yet. */
  readonly #entries = new Map<string, { path: string; id: string | undefined }>();
  /** The ids of the collection's documents. */
  readonly #live = new Set<string>();
  readonly #realFolders = new Set<string>(['.']);

  constructor(root: string) {
    this.#root = root;
    this.#tempFile = join(root, `.seine-${ownerTag()}.tmp`);
  }

  async scan(folder = '.'): Promise<void> {
    const listing = readdir(join(this.#root, folder), { withFileTypes: true });
    for (const entry of await (folder === '.' ? listing : listing.catch(() => []))) {
      const path = posix.join(folder, entry.name);
      const file = join(this.#root, path);
      if (/^\.seine-.*\.tmp$/.test(path) && (await isAbandoned(file))) await rm(file, { force: true });
      if (entry.name.startsWith('.')) continue;
      if (entry.isDirectory()) await this.scan(path);
      if (!/\.md$/i.test(path)) continue;
      const id = entry.isFile() ? await startOf(file).then(idInFrontMatter, ignore) : undefined;
      const key = pathKey(path);
      if (!this.#entries.has(key) || path === path.toLowerCase()) this.#entries.set(key, { path, id });
    }
  }

  async put(document: Document): Promise<void> {
    this.#live.add(document.id);
    const paths = markdownPaths(document.id, document.url);
    // A page keeps its file name when other pages come and go.
    const own = paths.map((path) => this.#entries.get(pathKey(path))).find((entry) => entry?.id === document.id);
    const path = own?.path ?? paths.find((free) => !this.#entries.has(pathKey(free)));
    if (path) this.#entries.set(pathKey(path), { path, id: undefined });
    const result = path ? await this.#write(path, document, own !== undefined) : 'skipped';
    if (result === 'skipped') this.changes.skipped.push(path ?? paths[1]);
    else this.changes[result]++;
  }

  async #write(path: string, document: Document, own: boolean): Promise<'written' | 'unchanged' | 'skipped'> {
    const [file, wanted] = [join(this.#root, path), markdownFile(path, document)];
    const present = own ? await readFile(file).catch(ignore) : undefined;
    if (present?.equals(wanted)) return 'unchanged';
    const mayWrite = present
      ? isUnedited(path, present)
      : (await this.#makeFolder(posix.dirname(path))) && !(await lstat(file).catch(ignore));
    if (!mayWrite) return 'skipped';
    await this.#replace(file, wanted);
    return 'written';
  }

  async #replace(file: string, content: Uint8Array | string): Promise<void> {
    try {
      await writeFile(this.#tempFile, content, { flag: 'wx' });
      await rename(this.#tempFile, file);
    } catch (error) {
      await rm(this.#tempFile, { force: true });
      throw error;
    }
  }

  /** An unclaimed file may belong to another collection, so it is removed only if this collection deleted its document. */
  async deletedAmongUnclaimed(feed: Feed): Promise<Set<string>> {
    const unclaimed = new Set([...this.#entries.values()].flatMap(({ id }) => id ?? []));
    const deleted = new Set<string>();
    if (unclaimed.size === 0) return deleted;
    for await (const changes of feed)
      for (const { type, id } of changes) if (type === 'delete' && unclaimed.has(id)) deleted.add(id);
    return deleted;
  }

  /**
   * The feed forgets old deletions, so a hidden file lists the ids that the collection had at its last export, after the
   * collection's own id. This removes the files of those that have gone since, and brings the list up to date.
   */
  async removeSinceLastExport({ id, name }: Owner): Promise<void> {
    const file = join(this.#root, `.seine-${name}.ids`);
    const stored = await readFile(file, 'utf8').catch(ignore);
    const [ownerId, ...ids] = stored?.split(/\r?\n/) ?? [];
    if (ownerId === id) await this.remove(new Set(ids.filter((one) => !this.#live.has(one))));
    const list = `${[id, ...this.#live].join('\n')}\n`;
    if (list !== stored) await this.#replace(file, list);
  }

  async remove(deleted: Set<string>): Promise<void> {
    for (const { path, id } of this.#entries.values()) {
      const bytes = id && deleted.has(id) && (await readFile(join(this.#root, path)).catch(ignore));
      // An edited file belongs to the user, so it stays after its page has gone.
      if (!bytes || !isUnedited(path, bytes)) continue;
      await rm(join(this.#root, path), { force: true });
      this.changes.removed++;
      for (let folder = posix.dirname(path); folder !== '.'; folder = posix.dirname(folder)) {
        if (await rmdir(join(this.#root, folder)).catch(() => 'in use')) break;
      }
    }
  }

  /** Returns false if a file or a link is in the way. */
  async #makeFolder(folder: string): Promise<boolean> {
    if (this.#realFolders.has(folder)) return true;
    if (!(await this.#makeFolder(posix.dirname(folder)))) return false;
    await mkdir(join(this.#root, folder)).catch((error) => {
      if (errorCode(error) !== 'EEXIST') throw error;
    });
    if (!(await lstat(join(this.#root, folder))).isDirectory()) return false;
    this.#realFolders.add(folder);
    return true;
  }
}

/** Makes `folder` hold one file for each document. Nothing is removed unless `batches` is read to its end. */
export async function syncMarkdownFolder(
  folder: string,
  batches: AsyncIterable<Document[]>,
  feed: Feed,
  owner: Owner,
): Promise<FolderChanges> {
  const fail = (error: unknown): never => {
    throw unwritable(error, 'Markdown files', folder);
  };
  const sync = new FolderSync(folder);
  await mkdir(folder, { recursive: true }).catch(fail);
  await sync.scan().catch(fail);
  for await (const batch of batches) for (const document of batch) await sync.put(document).catch(fail);
  await sync.remove(await sync.deletedAmongUnclaimed(feed)).catch(fail);
  await sync.removeSinceLastExport(owner).catch(fail);
  return sync.changes;
}
