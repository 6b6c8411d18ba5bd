/** One quoted cell may span at most this many lines. */
export const MAX_ROW_LINES = 200;

const QUOTED = / *"([^"]*(?:""[^"]*)*)(" *)?/y;

export interface Row {
  cells: string[];
  span: number;
}

/**
 * Reads the CSV row that starts at `lines[start]`. A quote that is never properly closed is plain text, so a bad line
 * spoils only itself. A streaming CSV parser would take the rest of the list into that cell.
 */
export function readRow(lines: string[], start: number, delimiter: string): Row {
  const first = lines[start] ?? '';
  if (!first.includes('"')) return { cells: first.split(delimiter), span: 1 };
  const cells: string[] = [];
  let [text, span] = [first, 1];
  for (let at = 0; at <= text.length; at++) {
    let [longer, longerSpan] = [text, span];
    QUOTED.lastIndex = at;
    let quoted = QUOTED.exec(longer);
    while (quoted && !quoted[2] && longerSpan < MAX_ROW_LINES && start + longerSpan < lines.length) {
      const line = lines[start + longerSpan++] ?? '';
      longer += `\n${line}`;
      if (!line.includes('"')) continue;
      QUOTED.lastIndex = at;
      quoted = QUOTED.exec(longer);
    }
    const end = at + (quoted?.[0].length ?? 0);
    if (quoted?.[2] && (end === longer.length || longer[end] === delimiter)) {
      cells.push((quoted[1] ?? '').replaceAll('""', '"'));
      [text, span, at] = [longer, longerSpan, end];
    } else {
      const next = text.indexOf(delimiter, at);
      cells.push(text.slice(at, next < 0 ? undefined : next));
      at = next < 0 ? text.length : next;
    }
  }
  return { cells, span };
}
