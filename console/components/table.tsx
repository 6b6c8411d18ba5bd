import type { ComponentChildren } from 'preact';

export interface Column<Row> {
  name: string;
  cell: (row: Row) => ComponentChildren;
  /** The classes may be `number`, `grow`, `muted`, `wide-only` and `widest-only`. */
  class?: string;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string | number;
  class?: string;
  /** This message replaces a table that has no rows. */
  empty?: ComponentChildren;
}

export const Table = <Row,>({ label, columns, rows, keyOf, class: className, empty }: Props<Row>) =>
  empty && !rows.length ? (
    <p class="nothing">{empty}</p>
  ) : (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll a table that is too wide
    <div class="scroll" tabIndex={0}>
      <table aria-label={label} class={className}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.name} scope="col" class={column.class}>
                {column.name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.name} class={column.class}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
