import { MAX_LOCATION, type SitemapEntries, type SitemapReader } from './entries.js';

/** This limit allows a title above the list, but not an error page that quotes a URL somewhere. */
const MAX_LINES_BEFORE_URL = 5;

export function textReader(entries: SitemapEntries): SitemapReader {
  let unfinished = '';
  let others = 0;

  function read(line: string): void {
    const text = line.trim();
    if (!text || text.startsWith('#') || entries.stopped) return;
    if (/^https?:\/\//i.test(text)) {
      entries.recognised = true;
      entries.add(line, '', false);
    } else if (!entries.recognised && ++others > MAX_LINES_BEFORE_URL) entries.stop();
    else entries.skip();
  }

  return {
    write(text) {
      const lines = (unfinished + text).split(/[\r\n]+/);
      unfinished = (lines.pop() ?? '').slice(0, MAX_LOCATION + 1);
      for (const line of lines) read(line);
    },
    end: () => read(unfinished),
  };
}
