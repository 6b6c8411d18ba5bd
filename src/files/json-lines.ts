export const jsonLine = (item: unknown): string => `${JSON.stringify(item)}\n`;

export async function* jsonLines(batches: AsyncIterable<unknown[]>): AsyncGenerator<string> {
  for await (const batch of batches) yield batch.map(jsonLine).join('');
}
