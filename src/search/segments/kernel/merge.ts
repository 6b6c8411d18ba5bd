// Joins the dictionaries and lists of several segments. `../postings.ts` describes the lists.

import { copyForward, Lists, readVarint, varintEnd, writeVarint } from './lists';
import { newVector, Vector } from './vector';

const SKIPPED_POSTINGS = 64;
const MIN_SKIPS = 3;

/** A segment that is being read. The host fills what its first four fields point to. */
@unmanaged
class Source {
  /** Its current term. The line feed after it has been replaced by a zero, which sorts before any character. */
  term: usize = 0;
  offsets: usize = 0;
  lists: usize = 0;
  /** The index of each of its documents in the merged segment, or -1 for one that is left out. */
  places: usize = 0;
  terms: i32 = 0;
  /** The index of the current term, and its length. */
  index: i32 = -1;
  bytes: i32 = -2;

  advance(): void {
    this.term += this.bytes + 2;
    if (++this.index === this.terms) return;
    let end = this.term;
    while (load<u16>(end) !== 10) end += 2;
    store<u16>(end, 0);
    this.bytes = i32(end - this.term);
  }

  listAt(list: i32): usize {
    return this.lists + load<u32>(this.offsets + list * 4);
  }
}

/** Writes one term's postings after another's, with skips if they are many. */
@unmanaged
class PostingsWriter {
  postings: Vector = newVector();
  skips: Vector = newVector();
  count: i32 = 0;
  document: i32 = -1;
  /** What the next skip passes over. */
  runDocument: i32 = -1;
  runStart: i32 = 0;
  runPositions: i32 = 0;

  add(document: i32, packed: i32, positionBytes: i32, fields: u8): void {
    const postings = this.postings;
    let place = writeVarint(postings.reserve(16), document - this.document);
    place = writeVarint(writeVarint(place, packed), positionBytes);
    store<u8>(place, fields);
    postings.length = i32(place - postings.start) + (packed & 1);
    this.document = document;
    this.runPositions += positionBytes;
    if (++this.count % SKIPPED_POSTINGS) return;
    place = writeVarint(this.skips.reserve(16), document - this.runDocument);
    place = writeVarint(writeVarint(place, postings.length - this.runStart), this.runPositions);
    this.skips.length = i32(place - this.skips.start);
    this.runDocument = document;
    this.runStart = postings.length;
    this.runPositions = 0;
  }

  finish(out: Vector): void {
    if (this.count >= MIN_SKIPS * SKIPPED_POSTINGS) {
      store<u8>(out.extend(1), 0);
      out.length = i32(writeVarint(out.reserve(5), this.skips.length) - out.start);
      append(out, this.skips.start, this.skips.length);
    }
    append(out, this.postings.start, this.postings.length);
    this.postings.length = this.skips.length = this.count = this.runStart = this.runPositions = 0;
    this.document = this.runDocument = -1;
  }
}

let sources = newVector();

function append(out: Vector, from: usize, bytes: i32): void {
  copyForward(out.extend(bytes), from, bytes);
}

/** This frees all memory, so an instance that merges can do nothing else. */
export function beginMerge(): void {
  // @ts-expect-error: AssemblyScript has this function, but its types leave it out.
  heap.reset();
  sources = newVector();
}

export function addSource(terms: i32, termBytes: i32, listBytes: i32, documents: i32): usize {
  const source = new Source();
  source.terms = terms;
  source.term = heap.alloc(termBytes + 16);
  source.offsets = heap.alloc((2 * terms + 1) * 4);
  source.lists = heap.alloc(listBytes + 16);
  source.places = heap.alloc(documents * 4);
  sources.push(changetype<i32>(source));
  return changetype<usize>(source);
}

function sourceAt(list: Vector, at: i32): Source {
  return load<Source>(list.start + at);
}

function compareTerms(a: Source, b: Source): i32 {
  for (let at = 0; at <= a.bytes; at += 8) {
    const differences = load<u64>(a.term + at) ^ load<u64>(b.term + at);
    if (!differences) continue;
    const first = at + i32(ctz(differences) >> 4) * 2;
    return first > a.bytes ? 0 : i32(load<u16>(a.term + first)) - i32(load<u16>(b.term + first));
  }
  return 0;
}

/** Lists the sources whose current term is the lowest, in their order. There are too few for a heap to pay. */
function findLowest(lowest: Vector): bool {
  lowest.length = 0;
  for (let at = 0; at < sources.length; at += 4) {
    const source = sourceAt(sources, at);
    if (source.index === source.terms) continue;
    const order = lowest.length ? compareTerms(source, sourceAt(lowest, 0)) : 0;
    if (order < 0) lowest.length = 0;
    if (order <= 0) lowest.push(changetype<i32>(source));
  }
  return lowest.length > 0;
}

/** Copies the current term's postings and positions, apart from those of the documents that are left out. */
function copyLists(source: Source, writer: PostingsWriter, positions: Vector): void {
  let at = source.listAt(source.index);
  const end = source.listAt(source.index + 1);
  if (!load<u8>(at)) at = usize(readVarint(at + 1)) + varintEnd;
  // Positions are copied in runs, which only such a document interrupts.
  let run = source.listAt(source.terms + source.index);
  let runEnd = run;
  for (let document = -1; at < end; ) {
    document += readVarint(at);
    const packed = readVarint(varintEnd);
    const positionBytes = readVarint(varintEnd);
    at = varintEnd + (packed & 1);
    const place = load<i32>(source.places + document * 4);
    if (place >= 0) writer.add(place, packed, positionBytes, load<u8>(at - 1));
    else {
      append(positions, run, i32(runEnd - run));
      run = runEnd + positionBytes;
    }
    runEnd += positionBytes;
  }
  append(positions, run, i32(runEnd - run));
}

/** The sizes are those of all the sources together, so that the vectors seldom have to move. */
export function finishMerge(termBytes: i32, postingBytes: i32, positionBytes: i32): Lists {
  const out = new Lists();
  out.dictionary.reserve(termBytes);
  out.postings.reserve(postingBytes + postingBytes / 4);
  out.positions.reserve(positionBytes);
  const writer = new PostingsWriter();
  const lowest = newVector();
  for (let at = 0; at < sources.length; at += 4) sourceAt(sources, at).advance();
  while (findLowest(lowest)) {
    for (let at = 0; at < lowest.length; at += 4) copyLists(sourceAt(lowest, at), writer, out.positions);
    // A term that only deleted documents had is left out.
    if (writer.count) {
      writer.finish(out.postings);
      out.endTerm(sourceAt(lowest, 0).term, sourceAt(lowest, 0).bytes);
    }
    for (let at = 0; at < lowest.length; at += 4) sourceAt(lowest, at).advance();
  }
  return out;
}
