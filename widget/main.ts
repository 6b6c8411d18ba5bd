import { searchEndpoint } from './api.js';
import { inDialog } from './dialog.js';
import { element } from './dom.js';
import { LABEL_ATTRIBUTES, Labels } from './labels.js';
import { SearchBox } from './search-box.js';

/** The build puts styles.css here. */
declare const STYLES: string;

const TAG = 'seine-search';
/** The browser names the running script only until that has finished, so this cannot wait for an element. */
const scriptUrl = document.currentScript instanceof HTMLScriptElement ? document.currentScript.src : '';

/** Unlike a style element, a constructed sheet needs no exception in the page's content security policy. */
const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLES);

class SeineSearch extends HTMLElement {
  static observedAttributes = ['collection', 'search-key', 'server', 'mode', 'facets', 'filter', ...LABEL_ATTRIBUTES];

  readonly #shadow = this.attachShadow({ mode: 'open' });
  /** Aborting it ends the requests and the listeners of what is shown. */
  #lifetime: AbortController | undefined;

  connectedCallback(): void {
    this.#lifetime?.abort();
    this.#lifetime = new AbortController();
    this.#shadow.adoptedStyleSheets = [sheet];
    this.#shadow.replaceChildren();
    this.#shadow.append(this.#render(this.#lifetime.signal));
  }

  disconnectedCallback(): void {
    this.#lifetime?.abort();
    this.#lifetime = undefined;
  }

  attributeChangedCallback(_name: string, before: string | null, after: string | null): void {
    if (this.#lifetime && before !== after) this.connectedCallback();
  }

  #render(signal: AbortSignal): HTMLElement {
    const key = this.getAttribute('search-key');
    const server = this.getAttribute('server') ?? (scriptUrl && new URL('.', scriptUrl).href);
    const mode = this.getAttribute('mode') ?? 'inline';
    if (!key) throw new Error(`<${TAG}> needs the attribute search-key. "seine search-key" shows the key.`);
    if (!server)
      throw new Error(`<${TAG}> needs the attribute server when widget.js is bundled or loaded as a module.`);
    if (mode !== 'inline' && mode !== 'dialog')
      throw new Error(`The mode of <${TAG}> is inline or dialog, not "${mode}".`);

    const labels = new Labels(this);
    const box = new SearchBox({
      endpoint: searchEndpoint(server, this.getAttribute('collection') ?? 'default', key),
      fields: this.getAttribute('facets')?.split(/[\s,]+/),
      filter: this.getAttribute('filter'),
      labels,
      signal,
    });
    const root = element(
      'div',
      { class: 'root' },
      ...(mode === 'dialog' ? inDialog(box, labels, signal) : [box.element]),
    );
    this.#followColorScheme(root, signal);
    return root;
  }

  /** CSS cannot ask whether the page declares a color scheme. If it does not, the visitor's preference applies. */
  #followColorScheme(root: HTMLElement, signal: AbortSignal): void {
    const update = (): void => {
      const declared =
        getComputedStyle(this).colorScheme !== 'normal' || document.querySelector('meta[name=color-scheme]');
      root.classList.toggle('system-scheme', !declared);
    };
    // A site's theme switch nearly always sets an attribute of one of these two elements.
    const observer = new MutationObserver(update);
    for (const one of document.querySelectorAll('html, body')) observer.observe(one, { attributes: true });
    signal.addEventListener('abort', () => observer.disconnect());
    update();
  }
}

if (!customElements.get(TAG)) customElements.define(TAG, SeineSearch);
