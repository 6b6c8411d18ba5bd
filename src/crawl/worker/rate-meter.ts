const SPAN = 10_000;

/** Pages and bytes a second over the last few seconds. */
export class RateMeter {
  readonly #samples: { at: number; pages: number; bytes: number }[] = [];

  /** Takes running totals. */
  read(at: number, pages: number, bytes: number): { rate: number; bandwidth: number } {
    const samples = this.#samples;
    if (at - (samples.at(-1)?.at ?? 0) >= SPAN / 40) samples.push({ at, pages, bytes });
    while ((samples[1]?.at ?? at) < at - SPAN) samples.shift();
    const first = samples[0] ?? { at, pages, bytes };
    const seconds = Math.max(1, (at - first.at) / 1000);
    return { rate: (pages - first.pages) / seconds, bandwidth: Math.round((bytes - first.bytes) / seconds) };
  }
}
