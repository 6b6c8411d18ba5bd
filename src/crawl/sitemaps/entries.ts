import { counted, parseTime, parseWebUrl } from '../../model/index.js';

export interface SitemapEntry {
  url: string;
  /** The time is in milliseconds since the epoch. */
  lastmod: number | null;
  /** The entry is a child of a sitemap index. */
  sitemap: boolean;
}

const MAX_URLS = 50_000;
/** This limit is well above the crawler's own, so that a long URL still gets a record that says why it was refused. */
export const MAX_LOCATION = 8192;

function parseDate(written: string): number | null {
  const text = written.trim();
  // Date.parse finds a date in nearly anything.
  if (text.length > 64 || !/^\d{4}(-\d|$)|\d [a-z]{3,9} \d\d/i.test(text)) return null;
  const time = parseTime(text);
  return Number.isNaN(time) ? null : time;
}

/** Collects the usable URLs that any format's reader finds, up to the protocol's limit, and counts the rest. */
export class SitemapEntries {
  readonly found: SitemapEntry[] = [];
  recognised = false;
  stopped = false;
  readonly #warnings: string[] = [];
  readonly #base: string;
  readonly #translations = new Set<string>();
  #taken = 0;
  #unusable = 0;

  constructor(base: string) {
    this.#base = base;
  }

  add(location: string, date: string, sitemap: boolean): void {
    if (this.stopped) return;
    const written = location.length <= MAX_LOCATION ? location.trim() : '';
    const url = written ? parseWebUrl(written, this.#base) : null;
    if (!url) this.skip();
    else if (this.#taken++ === MAX_URLS) this.stop('only the first 50,000 URLs of the sitemap were read');
    else this.found.push({ url: url.href, lastmod: parseDate(date), sitemap });
  }

  /** A page's versions in other languages have a limit of their own, since each of them names all the others again. */
  addTranslation(location: string): void {
    if (this.stopped || location.length > MAX_LOCATION || this.#translations.size === MAX_URLS) return;
    const url = parseWebUrl(location.trim(), this.#base)?.href;
    if (!url || this.#translations.has(url)) return;
    this.#translations.add(url);
    this.found.push({ url, lastmod: null, sitemap: false });
  }

  skip(): void {
    if (!this.stopped) this.#unusable++;
  }

  stop(warning?: string): void {
    if (warning && !this.stopped) this.#warnings.push(warning);
    this.stopped = true;
  }

  get warnings(): string[] {
    if (this.#unusable === 0 || !this.recognised) return this.#warnings;
    return [
      ...this.#warnings,
      `${counted(this.#unusable, 'entry', 'entries')} of the sitemap had no usable http(s) URL`,
    ];
  }
}

/** Reads one format into a `SitemapEntries`. `end` is called only when the input is complete. */
export interface SitemapReader {
  write(text: string): void;
  end(): void;
}
