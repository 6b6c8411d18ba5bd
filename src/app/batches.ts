/* Long results travel in batches, so that their size does not matter. */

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
