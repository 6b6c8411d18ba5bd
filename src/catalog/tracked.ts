/** A row that a transaction has read or made, and may change in memory. */
export interface Tracked<Row> {
  row: Row;
  /** The row as it is stored. A new row has none. */
  before: Row | undefined;
}

export function differs<Row extends object>({ row, before }: Tracked<Row>): boolean {
  if (!before) return true;
  for (const column in row) if (row[column] !== before[column]) return true;
  return false;
}
