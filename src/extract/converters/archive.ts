import { posix } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { pipeline } from 'node:stream';
import { DecodeStream } from 'encoding-sniffer';
import JSZip from 'jszip';
import { ConversionError } from './converter.js';
import { type Consumer, parseXml, type XmlElement } from './xml-tree.js';

/** Programs on Windows differ in the case and the slashes of a path. */
const keyOf = (path: string): string => path.replaceAll('\\', '/').replace(/^\//, '').normalize().toLowerCase();

/** Resolves a relative URL in the entry `from` to the path of another entry. */
export function resolvePath(from: string, reference: string): string {
  const path = percentDecode(reference.split('#', 1)[0] ?? '');
  return path ? posix.resolve('/', posix.dirname(from), path).slice(1) : from;
}

/** The zip archive of an office file or a book. Only the entries that are asked for are unpacked. */
export class Archive {
  readonly #entries: Map<string, JSZip.JSZipObject>;
  readonly #kind: string;

  private constructor(zip: JSZip, kind: string) {
    this.#entries = new Map(Object.values(zip.files).map((entry) => [keyOf(entry.name), entry]));
    this.#kind = kind;
  }

  /** `kind` names the format in messages. */
  static async open(bytes: Uint8Array, kind: string): Promise<Archive> {
    const zip = await JSZip.loadAsync(bytes).catch((error: Error) => {
      if (/encrypted/i.test(error.message)) throw new ConversionError('encrypted', 'the archive needs a password');
      throw new ConversionError('corrupt', `the file is not a whole ${kind} archive`);
    });
    return new Archive(zip, kind);
  }

  has(path: string): boolean {
    return this.#entries.has(keyOf(path));
  }

  get hasPictures(): boolean {
    return [...this.#entries.keys()].some(
      (path) => /\.(jpe?g|png|gif|tiff?|bmp)$/.test(path) && !/thumbnail/.test(path),
    );
  }

  /** The entry is unpacked piece by piece, since a sheet's XML is some ten times as large as its text. */
  chunks(path: string): AsyncIterable<string> {
    const entry = this.#entries.get(keyOf(path));
    if (!entry) throw new ConversionError('corrupt', `the ${this.#kind} archive lacks ${path.slice(0, 100)}`);
    // An error ends the last stream too, and so reaches its reader.
    return pipeline(entry.nodeStream(), new DecodeStream({ defaultEncoding: 'utf-8' }), () => {});
  }

  async xml(path: string, consume?: Consumer): Promise<XmlElement> {
    return parseXml(this.chunks(path), consume);
  }

  async optionalXml(path: string | undefined, consume?: Consumer): Promise<XmlElement | undefined> {
    return path && this.has(path) ? this.xml(path, consume) : undefined;
  }
}
