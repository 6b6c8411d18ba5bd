/** Node fires a timer at once if it is set for longer than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Returns milliseconds since the epoch, from a clock that never steps back. */
export const clock = (): number => performance.timeOrigin + performance.now();

/** Lets one loop sleep until a time that others may bring forward. */
export class WakeTimer {
  #at = Number.POSITIVE_INFINITY;
  #timer: NodeJS.Timeout | undefined;
  #wake: (() => void) | undefined;

  /** Wakes the loop at `at` or sooner. If the loop is not waiting, the time applies to its next wait. */
  set(at: number): void {
    if (at >= this.#at) return;
    this.#at = at;
    this.#startTimer();
  }

  async wait(until: number): Promise<void> {
    this.#at = Math.min(this.#at, until);
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      this.#startTimer();
    });
    this.#at = Number.POSITIVE_INFINITY;
  }

  #startTimer(): void {
    const wake = this.#wake;
    if (!wake) return;
    clearTimeout(this.#timer);
    const done = (): void => {
      this.#wake = undefined;
      wake();
    };
    const ms = this.#at - clock();
    if (ms <= 0) done();
    else this.#timer = setTimeout(done, Math.min(ms, MAX_TIMER_MS));
  }
}
