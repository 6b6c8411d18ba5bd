import TinyQueue from 'tinyqueue';
import type { HostQueue, Job } from './host-queue.js';

/** A limit on requests at once that several hosts share. */
interface Gate {
  name: string;
  limit: number;
  used: number;
  waiting: Set<HostQueue>;
}

/** One request's hold on its host and on the limits that the host shares. */
export interface Turn {
  readonly host: HostQueue;
  readonly gates: Gate[];
}

/**
 * Orders hosts by the time at which each may next be asked. A host that must wait is simply further back, so no slot
 * sleeps for politeness and no slow host holds up another. Time is always a parameter.
 *
 * Whatever may make a host ready sooner must `touch` it. Its place is checked again when it comes up.
 */
export class Scheduler {
  readonly #heap = new TinyQueue<{ at: number; order: number; host: HostQueue }>(
    [],
    (a, b) => a.at - b.at || a.order - b.order,
  );
  readonly #placedAt = new Map<HostQueue, number>();
  readonly #gates = new Map<string, Gate>();
  readonly #perAddress: number;
  readonly #suspectSlots: number;
  #order = 0;

  constructor({ perAddress, perHost, concurrency }: { perAddress: number; perHost: number; concurrency: number }) {
    this.#perAddress = Math.max(perAddress, perHost);
    // Hosts that have just hung may do so again until the deadline, so together they get only a part of the slots.
    this.#suspectSlots = Math.ceil(concurrency / 4);
  }

  touch(host: HostQueue, now: number): void {
    const at = Math.max(host.readyAt, now);
    if (at >= (this.#placedAt.get(host) ?? Number.POSITIVE_INFINITY)) return;
    this.#placedAt.set(host, at);
    this.#heap.push({ at, order: this.#order++, host });
  }

  forget(host: HostQueue): void {
    this.#placedAt.delete(host);
  }

  /** No job is ready before this. */
  get wakeAt(): number {
    return this.#heap.peek()?.at ?? Number.POSITIVE_INFINITY;
  }

  /** The host that has waited longest of those that may be asked now. It keeps its place. */
  first(now: number): HostQueue | undefined {
    while (this.wakeAt <= now) {
      const { at, host } = this.#heap.peek() as { at: number; host: HostQueue };
      const placed = this.#placedAt.get(host) === at;
      const ready = placed && host.readyAt <= now;
      const full = ready ? this.#fullGate(host) : undefined;
      if (ready && !full) return host;
      this.#heap.pop();
      if (!placed) continue;
      this.#placedAt.delete(host);
      if (full) full.waiting.add(host);
      else this.touch(host, now);
    }
  }

  /** A job of that host. The caller then calls `begin`, or `touch` if the job needs no request. */
  next(now: number): Job | undefined {
    const host = this.first(now);
    if (!host) return;
    this.#heap.pop();
    this.#placedAt.delete(host);
    return host.take(now);
  }

  begin(host: HostQueue, now: number): Turn {
    const gates = this.#gateNames(host).map((name) => {
      const limit = name === 'suspect' ? this.#suspectSlots : this.#perAddress;
      const gate = this.#gates.get(name) ?? { name, limit, used: 0, waiting: new Set() };
      this.#gates.set(name, gate);
      gate.used++;
      return gate;
    });
    host.inFlight++;
    host.pace.begin(host, now);
    this.touch(host, now);
    return { host, gates };
  }

  end({ host, gates }: Turn, now: number): void {
    for (const gate of gates) {
      if (--gate.used === 0) this.#gates.delete(gate.name);
      // All are woken, in the order in which they came: the first may have gone, or be kept back by something else.
      for (const waiter of gate.waiting) this.touch(waiter, now);
      gate.waiting.clear();
    }
    host.inFlight--;
    host.pace.end(now);
    this.touch(host, now);
  }

  #fullGate(host: HostQueue): Gate | undefined {
    return this.#gateNames(host)
      .map((name) => this.#gates.get(name))
      .find((gate) => gate && gate.used >= gate.limit);
  }

  #gateNames({ address, health }: HostQueue): string[] {
    const names = address ? [address] : [];
    if (health.suspect) names.push('suspect');
    return names;
  }
}
