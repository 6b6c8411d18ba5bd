/**
 * Steers download speed to a target. Each period, the number of slots moves halfway to the number that would meet the
 * target. Whole slots cannot hit the target exactly, and a single slot may exceed it, so bytes are also charged against
 * an allowance that grows at the target rate. No request starts while the allowance is overdrawn.
 */
export class Throttle {
  readonly #bytesPerMs: number;
  readonly #period: number;
  readonly #maxSlots: number;
  #slots: number;
  #periodStart: number;
  #bytes = 0;
  #busyMs = 0;
  /** The allowance covers the bytes charged so far at this time. */
  #paidAt: number;

  constructor(kbitPerSecond: number, period: number, initialSlots: number, maxSlots: number, now: number) {
    this.#bytesPerMs = kbitPerSecond / 8;
    this.#period = period;
    this.#maxSlots = maxSlots;
    this.#slots = Math.min(initialSlots, maxSlots);
    this.#periodStart = this.#paidAt = now;
  }

  get slots(): number {
    return Math.ceil(this.#slots);
  }

  get opensAt(): number {
    return this.#paidAt;
  }

  record(bytes: number, startedAt: number, now: number): void {
    // Unused allowance lasts one period, so an idle spell is not followed by a burst.
    this.#paidAt = Math.max(this.#paidAt, startedAt - this.#period) + bytes / this.#bytesPerMs;
    this.#bytes += bytes;
    this.#busyMs += now - startedAt;
    if (now - this.#periodStart < this.#period) return;
    const wanted = this.#bytes ? this.#bytesPerMs / (this.#bytes / this.#busyMs) : this.#maxSlots;
    this.#slots = Math.max(1, Math.min(this.#maxSlots, (this.#slots + wanted) / 2));
    this.#periodStart = now;
    this.#bytes = this.#busyMs = 0;
  }
}
