/** Numbers the values of all of an index's documents, so that facets are counted in an array. */
export class ValueTable {
  readonly values: string[] = [];
  readonly fields: string[] = [];
  /** The index in `fields` of each value's field. */
  readonly fieldOf: number[] = [];
  /** Many documents have the same values, so each refers to sets of them, and a search counts the sets. */
  readonly sets: number[][] = [];
  readonly #ids = new Map<string, number>();
  readonly #setIds = new Map<string, number>();

  addSet(pairs: string[]): number {
    const key = pairs.join('\0');
    let id = this.#setIds.get(key);
    if (id === undefined) this.#setIds.set(key, (id = this.sets.push(pairs.map((pair) => this.#add(pair))) - 1));
    return id;
  }

  /** `pair` is FIELD=VALUE. */
  #add(pair: string): number {
    const known = this.#ids.get(pair);
    if (known !== undefined) return known;
    const field = pair.slice(0, pair.indexOf('='));
    if (!this.fields.includes(field)) this.fields.push(field);
    this.fieldOf.push(this.fields.indexOf(field));
    this.#ids.set(pair, this.values.length);
    return this.values.push(pair.slice(field.length + 1)) - 1;
  }

  find(field: string, value: string): number | undefined {
    return this.#ids.get(`${field}=${value}`);
  }
}
