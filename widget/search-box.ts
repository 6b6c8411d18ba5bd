import { MAX_CHARACTERS, MAX_HITS, type Results, SearchError, search } from './api.js';
import { button, element, icon } from './dom.js';
import { Filters } from './filters.js';
import { renderHit } from './hit.js';
import type { Labels } from './labels.js';
import { Listbox } from './listbox.js';

/** A search waits this many milliseconds for the next keystroke, so that fast typing stays within the rate limit. */
const TYPING_DELAY = 90;

interface Options {
  endpoint: URL;
  /** The facets to offer, or undefined for all. */
  fields: string[] | undefined;
  /** A FIELD=VALUE that every search has, and that the visitor cannot change. */
  filter: string | null;
  labels: Labels;
  signal: AbortSignal;
}

/** The text field and its results. Only the latest request is ever shown, since each one cancels the one before. */
export class SearchBox {
  readonly element: HTMLElement;
  readonly field: HTMLElement;
  readonly input: HTMLInputElement;
  readonly #options: Options;
  readonly #status = element('p', { class: 'status', role: 'status' });
  readonly #retry: HTMLElement;
  readonly #filters: Filters;
  readonly #listbox: Listbox;
  /** The rendered hits, by URL. A crawl can move a page between two requests, and it must not be listed twice. */
  readonly #shown = new Map<string, HTMLElement>();
  /** It is set from the keystroke until the reply. */
  #pending: AbortController | undefined;
  #timer: number | undefined;
  /** Enter was pressed before the results of what had been typed were there. */
  #openWhenReady = false;

  constructor(options: Options) {
    const { labels, fields, filter, signal } = options;
    this.#options = options;
    this.input = element('input', {
      type: 'search',
      role: 'combobox',
      'aria-autocomplete': 'list',
      'aria-label': labels.text('search'),
      placeholder: labels.text('search'),
      maxlength: String(MAX_CHARACTERS),
      autocomplete: 'off',
      autocapitalize: 'off',
      autocorrect: 'off',
      spellcheck: 'false',
      enterkeyhint: 'search',
    });
    const offers = (field: string): boolean => (fields?.includes(field) ?? true) && !filter?.startsWith(`${field}=`);
    this.#filters = new Filters(labels, offers, this.input, () => this.#search());
    this.#listbox = new Listbox(this.input, labels.text('search'));
    this.#retry = button({ class: 'plain', hidden: '' }, () => this.#searchFromField(), labels.text('retry'));
    const clear = button({ class: 'clear', 'aria-label': labels.text('clear') }, () => this.#clear(), icon('clear'));
    this.field = element('div', { class: 'field' }, icon('search'), this.input, clear);
    this.element = element(
      'div',
      { class: 'box', role: 'search', 'aria-label': labels.text('search') },
      this.field,
      element('div', { class: 'summary' }, this.#status, this.#retry),
      this.#filters.element,
      this.#listbox.element,
    );

    this.input.addEventListener('input', () => this.#search(TYPING_DELAY));
    this.input.addEventListener('keydown', (event) => this.#onKey(event));
    // The page sees only the custom element as the target, so it would take typing for its own shortcuts.
    for (const type of ['keydown', 'keypress', 'keyup'])
      this.input.addEventListener(type, (event) => event.stopPropagation());
    signal.addEventListener('abort', () => this.#cancel());
  }

  #onKey(event: KeyboardEvent): void {
    const { key } = event;
    if (event.isComposing) return;
    if (key === 'ArrowDown' || key === 'ArrowUp') this.#listbox.move(key === 'ArrowDown' ? 1 : -1);
    else if (key === 'Enter') this.#onEnter(event.ctrlKey || event.metaKey);
    else if (key === 'Escape' && this.input.value) this.#clear();
    else return;
    event.preventDefault();
  }

  #onEnter(inNewTab: boolean): void {
    const { active } = this.#listbox;
    // On a phone this key is how one puts the keyboard away to see the results.
    if (matchMedia('(pointer: coarse)').matches && active === this.#listbox.options[0]) this.input.blur();
    else if (this.#pending) this.#openWhenReady = !inNewTab;
    else if (!active) this.#search();
    else if (inNewTab && active instanceof HTMLAnchorElement && active.href) open(active.href, '_blank', 'noopener');
    else active.click();
  }

  #clear(): void {
    this.input.value = '';
    this.#searchFromField();
  }

  #searchFromField(): void {
    this.input.focus();
    this.#search();
  }

  #cancel(): void {
    clearTimeout(this.#timer);
    this.#pending?.abort();
    this.#pending = undefined;
    this.#openWhenReady = false;
    this.#listbox.element.removeAttribute('aria-busy');
  }

  /** With `after`, it adds the next page to the hits that are shown. */
  #search(delay = 0, after: string | null = null): void {
    this.#cancel();
    if (!this.input.value.trim()) {
      this.#filters.reset();
      this.#listbox.show([]);
      this.#say([]);
      return;
    }
    const pending = new AbortController();
    this.#pending = pending;
    this.#listbox.element.setAttribute('aria-busy', 'true');
    this.#timer = setTimeout(() => this.#request(after, pending.signal), delay);
  }

  async #request(after: string | null, signal: AbortSignal): Promise<void> {
    const { endpoint, filter } = this.#options;
    const filters = [...(filter ? [filter] : []), ...this.#filters.chosen];
    // A space at the end is kept, because it tells the server that the last word is complete.
    const query = { q: this.input.value.trimStart(), filters, newestFirst: this.#filters.newestFirst, after };
    try {
      const results = await search(endpoint, query, signal);
      if (signal.aborted) return;
      const openFirst = this.#openWhenReady && !after;
      this.#show(results, after !== null);
      this.#cancel();
      if (openFirst) this.#listbox.active?.click();
    } catch (error) {
      if (!signal.aborted) this.#fail(error, after);
    }
  }

  #show({ total, next, corrected, partial, facets, hits }: Results, adding: boolean): void {
    const { labels } = this.#options;
    if (!adding) this.#shown.clear();
    const firstNew = adding ? this.#listbox.options.length - 1 : 0;
    for (const hit of hits) {
      const date = this.#filters.newestFirst && hit.date ? labels.date(hit.date) : '';
      if (!this.#shown.has(hit.url)) this.#shown.set(hit.url, renderHit(hit, date));
    }
    const more = next !== null && this.#shown.size < MAX_HITS ? [this.#moreOption(next)] : [];
    this.#listbox.show([...this.#shown.values(), ...more], firstNew);
    this.#filters.show(facets);
    this.#say([
      total ? labels.results(total) : labels.text('no-results', this.input.value.trim()),
      total > 0 && corrected !== null && labels.text('corrected', corrected),
      total > 0 && partial && labels.text('partial'),
    ]);
  }

  /** It is an option and not a button, so that the arrow keys reach it. */
  #moreOption(next: string): HTMLElement {
    const option = element('div', { class: 'more', role: 'option' }, this.#options.labels.text('more'));
    option.addEventListener('click', () => this.#pending ?? this.#search(0, next));
    return option;
  }

  #fail(error: unknown, after: string | null): void {
    const { labels } = this.#options;
    if (error instanceof SearchError && error.status === 429) {
      this.#search(error.retryAfterSeconds * 1000, after);
      this.#say([labels.text('busy')]);
      return;
    }
    // The visitor can do nothing about the cause, but the site's owner needs it.
    console.error(`Seine: ${error instanceof Error ? error.message : error}`);
    this.#cancel();
    this.#listbox.show([]);
    const field = error instanceof SearchError && error.field;
    const tooLong = field === 'q' || (field === 'filter' && this.#filters.chosen.length > 0);
    this.#say([labels.text(tooLong ? 'too-long' : 'failed')]);
    this.#retry.hidden = tooLong;
  }

  #say(sentences: (string | false)[]): void {
    const spans = sentences.flatMap((sentence) => (sentence ? [element('span', {}, sentence), ' '] : []));
    this.#status.replaceChildren(...spans);
    this.#retry.hidden = true;
    this.element.classList.toggle('open', spans.length > 0);
  }
}
