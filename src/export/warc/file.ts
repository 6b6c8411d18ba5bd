import { type FileHandle, open, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode } from '../../model/index.js';
import { isAbandoned, ownerTag } from '../abandoned-file.js';
import { gzipMember, intactLength } from './members.js';
import { warcinfoRecord } from './records.js';

const OPEN = '.open';

/** A new name survives a power cut only once its folder is synced. Errors are ignored, as not every system can do so. */
async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder).catch(() => undefined);
  await handle?.sync().catch(() => undefined);
  await handle?.close();
}

async function finish(handle: FileHandle, folder: string, name: string, length: number): Promise<void> {
  try {
    await handle.truncate(length);
    await handle.sync();
  } finally {
    await handle.close();
  }
  const path = join(folder, name);
  await (length ? rename(path + OPEN, path) : rm(path + OPEN));
  await syncFolder(folder);
}

/** Finishes the files that killed writers left behind, and drops any incomplete last record. */
export async function finishAbandoned(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    if (!/^seine-.*\.warc\.gz\.open$/.test(name) || !(await isAbandoned(join(folder, name)))) continue;
    try {
      const handle = await open(join(folder, name), 'r+');
      await finish(handle, folder, name.slice(0, -OPEN.length), await intactLength(handle));
    } catch (error) {
      // Another worker that started at the same moment may have finished it.
      if (errorCode(error) !== 'ENOENT') throw error;
    }
  }
}

/** A file's name ends in .open until the file is finished, so every other WARC file in the folder is complete. */
export class WarcFile {
  /** The size counts only complete records. A failed append may leave more bytes, which `finish` trims. */
  size = 0;
  #synced = 0;
  readonly #handle: FileHandle;
  readonly #folder: string;
  readonly #name: string;
  readonly #heartbeat: NodeJS.Timeout;

  private constructor(handle: FileHandle, folder: string, name: string) {
    this.#handle = handle;
    this.#folder = folder;
    this.#name = name;
    // The heartbeat shows other writers that an idle file is not abandoned.
    this.#heartbeat = setInterval(() => handle.utimes(new Date(), new Date()).catch(() => undefined), 60_000).unref();
  }

  static async create(folder: string, serial: number): Promise<WarcFile> {
    const time = new Date().toISOString().replace(/\D/g, '');
    const name = `seine-${time}-${String(serial).padStart(5, '0')}-${ownerTag()}.warc.gz`;
    return new WarcFile(await open(join(folder, name + OPEN), 'wx'), folder, name);
  }

  async append(members: Buffer[]): Promise<void> {
    const bytes = Buffer.concat(this.size ? members : [await gzipMember(warcinfoRecord(this.#name)), ...members]);
    await this.#handle.writeFile(bytes);
    this.size += bytes.length;
  }

  async sync(): Promise<void> {
    if (this.#synced === this.size) return;
    await this.#handle.datasync();
    if (!this.#synced) await syncFolder(this.#folder);
    this.#synced = this.size;
  }

  finish(): Promise<void> {
    clearInterval(this.#heartbeat);
    return finish(this.#handle, this.#folder, this.#name, this.size);
  }
}
