import { element } from './dom.js';

/** No id is used twice, because a screen reader announces the active option only when its id changes. */
let lastId = 0;

/** The popup of an ARIA combobox. The focus stays in the text field, which names the active option. */
export class Listbox {
  readonly element: HTMLElement;
  readonly #input: HTMLInputElement;
  #active: HTMLElement | undefined;

  constructor(input: HTMLInputElement, label: string) {
    this.#input = input;
    this.element = element('div', { id: 'hits', role: 'listbox', 'aria-label': label, tabindex: '-1' });
    input.setAttribute('aria-controls', this.element.id);
    this.element.addEventListener('mousemove', ({ target }) => {
      const option = this.options.find((one) => one.contains(target as Node));
      if (option) this.#activate(option);
    });
    // A click would otherwise take the focus out of the text field.
    this.element.addEventListener('mousedown', (event) => {
      if (event.target !== this.element && event.button === 0) event.preventDefault();
    });
    this.show([]);
  }

  get active(): HTMLElement | undefined {
    return this.#active;
  }

  get options(): HTMLElement[] {
    return [...this.element.querySelectorAll<HTMLElement>('[role=option]')];
  }

  /** Replaces the content, and makes the option at `activeIndex` the active one. */
  show(content: HTMLElement[], activeIndex = 0): void {
    const scrolled = activeIndex ? this.element.scrollTop : 0;
    this.element.replaceChildren(...content);
    this.element.hidden = !content.length;
    this.element.scrollTop = scrolled;
    this.#input.setAttribute('aria-expanded', String(content.length > 0));
    const { options } = this;
    for (const option of options) option.id ||= `option-${++lastId}`;
    this.#activate(options[activeIndex] ?? options.at(-1));
  }

  /** Moves by one option, and from either end to the other. */
  move(step: 1 | -1): void {
    const { options } = this;
    if (!this.#active) return;
    this.#activate(options.at((options.indexOf(this.#active) + step) % options.length));
    this.#active.scrollIntoView({ block: 'nearest' });
  }

  #activate(option: HTMLElement | undefined): void {
    if (option === this.#active) return;
    this.#active?.removeAttribute('aria-selected');
    this.#active = option;
    option?.setAttribute('aria-selected', 'true');
    if (option) this.#input.setAttribute('aria-activedescendant', option.id);
    else this.#input.removeAttribute('aria-activedescendant');
  }
}
