/** Both ends forget their tables together, before a page that finds this many characters in them. */
const MAX_CHARACTERS = 1 << 22;

/** A page's links as numbers, and the URLs that the next unused numbers stand for. */
export interface NumberedLinks {
  numbers: number[];
  added: string[];
  afresh: boolean;
}

/**
 * A site's pages mostly link to the same URLs. So a thread sends each URL once and its number after that, and the
 * receiver gets the same string every time, which is far quicker to look up than an equal copy.
 */
export class LinkNumberer {
  readonly #numbers = new Map<string, number>();
  #characters = 0;

  number(links: string[]): NumberedLinks {
    const afresh = this.#characters > MAX_CHARACTERS;
    if (afresh) {
      this.#numbers.clear();
      this.#characters = 0;
    }
    const added: string[] = [];
    const numbers: number[] = [];
    for (const url of links) {
      let number = this.#numbers.get(url);
      if (number === undefined) {
        number = this.#numbers.size;
        this.#numbers.set(url, number);
        this.#characters += url.length + 32;
        added.push(url);
      }
      numbers.push(number);
    }
    return { numbers, added, afresh };
  }
}

export class LinkTable {
  #urls: string[] = [];

  read({ numbers, added, afresh }: NumberedLinks): string[] {
    if (afresh) this.#urls = [];
    for (const url of added) this.#urls.push(url);
    return numbers.map((number) => this.#urls[number] as string);
  }
}
