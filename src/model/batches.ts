/* Long results are read in batches, so that they need not fit in memory. */

/** Reads batches until one is empty. `read` is given the last item so far, after which it must continue. */
export async function* batchesOf<T>(read: (last: T | undefined) => Promise<T[]>): AsyncGenerator<T[]> {
  for (let batch = await read(undefined); batch.length; batch = await read(batch.at(-1))) yield batch;
}

export async function* mapBatches<T, U>(batches: AsyncIterable<T[]>, map: (item: T) => U): AsyncGenerator<U[]> {
  for await (const batch of batches) yield batch.map(map);
}

export async function* upTo<T>(batches: AsyncIterable<T[]>, limit = Number.POSITIVE_INFINITY): AsyncGenerator<T[]> {
  let left = limit;
  for await (const batch of batches) {
    yield batch.slice(0, left);
    left -= batch.length;
    if (left <= 0) return;
  }
}

export async function firstBatch<T>(batches: AsyncIterable<T[]>): Promise<T[]> {
  for await (const batch of batches) return batch;
  return [];
}
