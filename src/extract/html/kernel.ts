// Runs the WebAssembly that is built from `kernel/`. Each thread has one instance, which holds one page at a time.

import { importsOf, instantiate } from '../../model/index.js';
import { ATTRIBUTE_NAMES, TAG_NAMES, traitsOf } from './vocabulary.js';

interface Memory {
  buffer: ArrayBuffer;
  grow(pages: number): number;
}

/** `kernel/index.ts` exports these functions. Addresses are in bytes, and a boolean comes back as 0 or 1. */
interface Calls {
  memory: Memory;
  allocate(bytes: number): number;
  registerTag(name: number, tag: number, traits: number): void;
  registerAttribute(name: number, id: number): void;
  startPage(length: number): number;
  scan(xml: boolean): number;
  isLiteral(node: number): number;
  nextSibling(node: number): number;
  previousSibling(node: number): number;
  collectStats(unwanted: number): number;
  countKindsOfDiv(most: number): number;
  spansAreFull(): number;
  forgetSpans(): void;
  forgetBase(): void;
  addFolder(id: number): void;
  findLinks(knownTargets: number, maxLinks: number): number;
  startRender(dropped: number): void;
  renderRoot(node: number): void;
  finishRender(): number;
  listLinks(own: number): number;
  listSections(entryLevel: number, maxHeadingLength: number, maxSections: number): number;
  listEdges(root: number): number;
}

/** `kernel/host.ts` declares and describes these functions. */
interface Host {
  grow(bytes: number): void;
  allowLength(units: number): void;
  otherTag(from: number, to: number): number;
  hintsOfToken(from: number, to: number): number;
  hintsOfElement(node: number, ofClass: number, ofId: number): number;
  relationsIn(attribute: number): number;
  resolve(attribute: number): number;
  resolveAlone(from: number, to: number): number;
  fragmentOf(attribute: number): number;
  decoded(from: number, to: number): number;
  decodedValue(attribute: number): number;
  codeOf(element: number): number;
  languageOf(element: number): number;
  firstNumberOf(list: number): number;
  sourceOf(image: number): number;
  altOf(image: number): number;
  gridOf(table: number): number;
  holdsCode(table: number): boolean;
  namesCallout(from: number, to: number): boolean;
  labelsCallout(heading: number): boolean;
  markOfRaised(element: number, before: number): number;
  formulaOf(element: number, inCell: number): number;
  formulasIn(node: number, inCell: number): number;
  isPunctuation(unit: number, surely: number): boolean;
  lineOf(element: number): number;
  shortLength(units: number, length: number): number;
  hashImage(image: number, seed: number): number;
  mix(hash: number): number;
}

const PAGE_BYTES = 1 << 16;
const GROWTH = 1 << 22;
/** Larger addresses would come back negative. */
const MAX_BYTES = 2 ** 31 - 2 * GROWTH;
/** WebAssembly's memory never shrinks, so an instance whose memory has grown past this is replaced. */
const MAX_KEPT_BYTES = 96 << 20;

const FILE = 'extract/html/kernel.wasm';

export class Kernel {
  readonly calls: Calls;
  /** Any call into the kernel may replace these two views of its memory. */
  bytes: Buffer;
  numbers: Int32Array;
  private readonly host: Partial<Record<keyof Host, (first: number, second: number, third: number) => unknown>> = {};

  constructor() {
    const relays = (importsOf(FILE) as (keyof Host)[]).map((name) => [
      name,
      (first: number, second: number, third: number) => this.host[name]?.(first, second, third),
    ]);
    this.calls = instantiate(FILE, { host: Object.fromEntries(relays) });
    this.bytes = Buffer.from(this.calls.memory.buffer);
    this.numbers = new Int32Array(this.calls.memory.buffer);
    this.setHost({ grow: (bytes) => this.grow(bytes) });
    this.calls.startPage(0);
    for (const [tag, name] of TAG_NAMES.entries()) if (tag) this.calls.registerTag(this.text(name), tag, traitsOf(tag));
    for (const [id, name] of ATTRIBUTE_NAMES.entries()) if (id) this.calls.registerAttribute(this.text(name), id);
  }

  get oversized(): boolean {
    return this.bytes.length > MAX_KEPT_BYTES;
  }

  /** Sets the functions that the kernel calls from now on. */
  setHost(functions: Partial<Host>): void {
    Object.assign(this.host, functions);
  }

  number(address: number): number {
    return this.numbers[address >> 2] ?? 0;
  }

  string(units: number, length: number): string {
    return this.bytes.toString('utf16le', units, units + length * 2);
  }

  /** Reads one of the kernel's `TextBuffer`s. */
  contentOf(buffer: number): string {
    return this.string(this.number(buffer), this.number(buffer + 4));
  }

  /** Returns a copy that can be transferred to another thread. */
  copyOut(address: number, length: number): ArrayBuffer {
    const copy = Buffer.allocUnsafeSlow(length);
    copy.set(new Uint8Array(this.bytes.buffer, address, length));
    return copy.buffer;
  }

  // Each of these methods copies a value into the kernel for the rest of the page, and returns its address.

  text(text: string): number {
    return this.list([text.length], text);
  }

  list(numbers: number[], text = ''): number {
    const address = this.calls.allocate(numbers.length * 4 + text.length * 2);
    this.numbers.set(numbers, address >> 2);
    if (text) this.bytes.write(text, address + numbers.length * 4, 'utf16le');
    return address;
  }

  marks(marks: Uint8Array): number {
    const address = this.calls.allocate(marks.length);
    this.bytes.set(marks, address);
    return address;
  }

  private grow(bytes: number): void {
    if (bytes > MAX_BYTES) throw new RangeError('allocation failed');
    const { memory } = this.calls;
    memory.grow(Math.ceil((bytes + GROWTH - this.bytes.length) / PAGE_BYTES));
    this.bytes = Buffer.from(memory.buffer);
    this.numbers = new Int32Array(memory.buffer);
  }
}
