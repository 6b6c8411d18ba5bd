import type { Facets } from './api.js';
import { button, element, icon } from './dom.js';
import type { Labels } from './labels.js';

/** Shows a button for each facet, which opens that facet's values, and keeps what the visitor has chosen. */
export class Filters {
  readonly element = element('div', { class: 'filters' });
  newestFirst = false;
  readonly #labels: Labels;
  readonly #offers: (field: string) => boolean;
  readonly #input: HTMLElement;
  readonly #onChange: () => void;
  readonly #chosen = new Map<string, Set<string>>();
  #facets = new Map<string, Facets[string]>();
  #openField: string | undefined;

  constructor(labels: Labels, offers: (field: string) => boolean, input: HTMLElement, onChange: () => void) {
    this.#labels = labels;
    this.#offers = offers;
    this.#input = input;
    this.#onChange = onChange;
  }

  /** Each is FIELD=VALUE, as the search route takes it. */
  get chosen(): string[] {
    return [...this.#chosen].flatMap(([field, values]) => [...values].map((value) => `${field}=${value}`));
  }

  show(facets: Facets): void {
    this.#facets = new Map(Object.entries(facets).filter(([field]) => this.#offers(field)));
    this.#render();
  }

  reset(): void {
    this.#chosen.clear();
    this.#openField = undefined;
    this.newestFirst = false;
    this.show({});
  }

  /** A chosen value is listed even if nothing has it any more, so that it can be taken back. */
  #values(field: string): Facets[string] {
    const counted = this.#facets.get(field) ?? [];
    const others = [...(this.#chosen.get(field) ?? [])].filter((value) => !counted.some((one) => one.value === value));
    return [...counted, ...others.map((value) => ({ value, count: 0 }))];
  }

  #render(): void {
    const focused = this.element.querySelector<HTMLElement>(':focus')?.dataset.name;
    // A facet with one value cannot narrow anything.
    const fields = [...new Set([...this.#facets.keys(), ...this.#chosen.keys()])].filter(
      (field) => this.#values(field).length > 1 || this.#chosen.get(field)?.size,
    );
    const sortable = this.newestFirst || Boolean(this.#facets.get('date')?.length);
    const open = fields.find((field) => field === this.#openField);
    this.element.hidden = !fields.length && !sortable;
    this.element.replaceChildren(
      element(
        'div',
        { class: 'fields' },
        ...fields.map((field) => this.#fieldButton(field)),
        sortable && this.#sortButton(),
        this.chosen.length > 0 && this.#clearButton(),
      ),
      open === undefined ? '' : this.#valueButtons(open),
    );
    // The buttons are new, so the focus goes to the one that replaces its owner, or else to the text field.
    const successor = [...this.element.querySelectorAll('button')].find(({ dataset }) => dataset.name === focused);
    if (focused) (successor ?? this.#input).focus();
  }

  #changed(): void {
    this.#render();
    this.#onChange();
  }

  #fieldButton(field: string): HTMLElement {
    const chosen = this.#chosen.get(field)?.size ?? 0;
    const open = field === this.#openField;
    return button(
      { class: 'chip', 'data-name': `field ${field}`, 'aria-expanded': String(open) },
      () => {
        this.#openField = open ? undefined : field;
        this.#render();
      },
      this.#labels.facet(field),
      chosen > 0 && element('span', { class: 'badge' }, this.#labels.number(chosen)),
      icon('down'),
    );
  }

  #valueButtons(field: string): HTMLElement {
    const chosen = this.#chosen.get(field) ?? new Set();
    const buttons = this.#values(field).map(({ value, count }) =>
      button(
        { class: 'chip', 'data-name': `value ${value}`, 'aria-pressed': String(chosen.has(value)) },
        () => {
          if (!chosen.delete(value)) chosen.add(value);
          this.#chosen.set(field, chosen);
          this.#changed();
        },
        element('span', { class: 'value', dir: 'auto' }, this.#labels.facetValue(field, value)),
        element('span', { class: 'count' }, this.#labels.number(count)),
      ),
    );
    return element('div', { class: 'values', role: 'group', 'aria-label': this.#labels.facet(field) }, ...buttons);
  }

  #sortButton(): HTMLElement {
    return button(
      { class: 'chip', 'data-name': 'sort', 'aria-pressed': String(this.newestFirst) },
      () => {
        this.newestFirst = !this.newestFirst;
        this.#changed();
      },
      this.#labels.text('newest'),
    );
  }

  #clearButton(): HTMLElement {
    return button(
      { class: 'plain', 'data-name': 'clear' },
      () => {
        this.#chosen.clear();
        this.#changed();
      },
      this.#labels.text('clear-filters'),
    );
  }
}
