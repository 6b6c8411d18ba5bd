const ENGLISH = {
  search: 'Search',
  clear: 'Clear the search',
  close: 'Close',
  results: '{count} results',
  'results-one': '{count} result',
  'no-results': 'No results for “{query}”.',
  corrected: 'Searched instead for “{query}”.',
  partial: 'No page has every word. These are the closest.',
  more: 'More results',
  newest: 'Newest first',
  'clear-filters': 'Clear filters',
  'too-long': 'Use fewer words or filters.',
  busy: 'Search is busy. Your results will follow in a moment.',
  failed: 'Search is not available now.',
  retry: 'Try again',
  'hint-move': 'to move',
  'hint-open': 'to open',
  'hint-close': 'to close',
  'facet-folder': 'Folder',
  'facet-host': 'Site',
  'facet-language': 'Language',
  'facet-type': 'Type',
  'facet-date': 'Year',
};

export type Label = keyof typeof ENGLISH;

export const LABEL_ATTRIBUTES = Object.keys(ENGLISH).map((name) => `label-${name}`);

/** Intl throws on a malformed language tag, which pages do have. */
function localeOf(host: Element): string {
  try {
    return Intl.getCanonicalLocales(host.closest('[lang]')?.getAttribute('lang') ?? [])[0] ?? 'en';
  } catch {
    return 'en';
  }
}

/** Gives the widget's words from the element's `label-` attributes, and its numbers and dates in the page's language. */
export class Labels {
  readonly #host: Element;
  readonly #locale: string;

  constructor(host: Element) {
    this.#host = host;
    this.#locale = localeOf(host);
  }

  text(name: Label, query = ''): string {
    return (this.#given(name) ?? ENGLISH[name]).replace('{query}', () => query);
  }

  /** A language may have up to six plural forms, and `label-results` stands in for any that is not given. */
  results(count: number): string {
    const form = new Intl.PluralRules(this.#locale).select(count);
    const english = ENGLISH[count === 1 ? 'results-one' : 'results'];
    return (this.#given(`results-${form}`) ?? this.#given('results') ?? english).replace('{count}', this.number(count));
  }

  facet(field: string): string {
    const english: Record<string, string> = ENGLISH;
    return this.#given(`facet-${field}`) ?? english[`facet-${field}`] ?? field.replace(/^./, (c) => c.toUpperCase());
  }

  facetValue(field: string, value: string): string {
    if (field !== 'language') return value;
    try {
      return new Intl.DisplayNames(this.#locale, { type: 'language' }).of(value) ?? value;
    } catch {
      return value;
    }
  }

  number(count: number): string {
    return count.toLocaleString(this.#locale);
  }

  /** A date with no time is midnight in UTC, so in the visitor's zone it could be the day before. */
  date(iso: string): string {
    const date = new Date(iso);
    return Number.isNaN(date.getTime())
      ? ''
      : date.toLocaleDateString(this.#locale, { dateStyle: 'medium', timeZone: 'UTC' });
  }

  #given(name: string): string | null {
    return this.#host.getAttribute(`label-${name}`);
  }
}
