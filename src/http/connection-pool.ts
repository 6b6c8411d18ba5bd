import type { Connection } from './connection.js';

const MAX_IDLE = 1000;
const IDLE_MS = 30_000;

/**
 * Holds idle keep-alive connections, which never keep the process alive. `http.Agent` limits them only for each host,
 * whereas this pool limits their total and closes the oldest first.
 */
export class ConnectionPool {
  readonly #byKey = new Map<string, Connection[]>();
  /** Maps each connection to the time when it became idle, oldest first. */
  readonly #idle = new Map<Connection, number>();
  #sweeper: NodeJS.Timeout | undefined;
  #closed = false;

  adopt(connection: Connection): Connection {
    connection.socket.on('close', () => this.#forget(connection));
    return connection;
  }

  take(key: string): Connection | undefined {
    for (;;) {
      const connection = this.#byKey.get(key)?.at(-1);
      if (!connection) return undefined;
      this.#forget(connection);
      if (connection.socket.writable) {
        connection.socket.ref();
        return connection;
      }
      connection.socket.destroy();
    }
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#sweeper);
    for (const connection of this.#idle.keys()) this.#drop(connection);
  }

  release(connection: Connection): void {
    if (this.#closed || !connection.socket.writable) {
      connection.socket.destroy();
      return;
    }
    connection.socket.unref();
    const siblings = this.#byKey.get(connection.key);
    if (siblings) siblings.push(connection);
    else this.#byKey.set(connection.key, [connection]);
    this.#idle.set(connection, performance.now());
    if (this.#idle.size > MAX_IDLE) this.#sweep();
    this.#sweeper ??= setInterval(() => this.#sweep(), IDLE_MS / 6).unref();
  }

  #sweep(): void {
    const stale = performance.now() - IDLE_MS;
    for (const [connection, since] of this.#idle) {
      if (since > stale && this.#idle.size <= MAX_IDLE) return;
      this.#drop(connection);
    }
    clearInterval(this.#sweeper);
    this.#sweeper = undefined;
  }

  #drop(connection: Connection): void {
    this.#forget(connection);
    connection.socket.destroy();
  }

  #forget(connection: Connection): void {
    if (!this.#idle.delete(connection)) return;
    const siblings = this.#byKey.get(connection.key);
    if (siblings && siblings.length > 1) siblings.splice(siblings.lastIndexOf(connection), 1);
    else this.#byKey.delete(connection.key);
  }
}
