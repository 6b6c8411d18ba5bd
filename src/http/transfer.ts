import type { Socket } from 'node:net';
import { abortWatchers, type Exchange, type FetchRequest, type Reply } from '../model/index.js';
import { BodyReader, DRAIN_BYTES } from './body-reader.js';
import { Connection, requestHead } from './connection.js';
import type { ConnectionPool } from './connection-pool.js';
import { type Dialer, forwards, type Progress, proxyFailure } from './dialer.js';
import { Failure, replyFailure } from './failure.js';
import { Incoming } from './incoming.js';
import { basicAuth } from './login.js';
import type { ProxyServer } from './proxies.js';
import type { Head } from './reply-head.js';
import { locationOf } from './reply-headers.js';
import { refusalOf } from './tunnel.js';

export interface Order {
  request: FetchRequest;
  url: URL;
  /** Names and values in turn, Host and Connection among them. */
  headers: string[];
  /** Those that may be recorded. */
  shownHeaders: Record<string, string>;
  proxy: ProxyServer | undefined;
  timeout: number;
  keepAlive: boolean;
  /** Resolves when there is room in memory for a large file, which is held until `done` aborts. */
  roomForFile?: (done: AbortSignal) => Promise<void>;
}

interface Answer {
  head: Head;
  incoming: Incoming;
}

const LONGEST_TIMER = 2 ** 31 - 1;
const ignore = () => {};

/** One request under one deadline, from the name lookup to the last byte. It settles once, and leaves no socket open but a pooled one. */
export class Transfer implements Progress {
  stage: Progress['stage'] = 'dns';
  address: string | null = null;
  proxy: ProxyServer | undefined;
  ended = false;
  readonly #order: Order;
  readonly #pool: ConnectionPool;
  readonly #dialer: Dialer;
  #sockets: Socket[] = [];
  #body: BodyReader | undefined;
  #room: AbortController | undefined;
  #sentAt = 0;
  #deadline = 0;
  #timer: NodeJS.Timeout | undefined;
  #watchers: Set<() => void> | undefined;
  #resolve: (exchange: Exchange) => void = ignore;
  #reject: (reason: unknown) => void = ignore;
  readonly #abort = () => this.#throw(this.#order.request.signal?.reason);

  constructor(order: Order, pool: ConnectionPool, dialer: Dialer) {
    this.#order = order;
    this.#pool = pool;
    this.#dialer = dialer;
    this.proxy = order.proxy;
  }

  /** Rejects only with the signal's reason, or with what one of the request's own callbacks threw. */
  run(): Promise<Exchange> {
    return new Promise((resolve, reject) => {
      const { signal } = this.#order.request;
      signal?.throwIfAborted();
      this.#resolve = resolve;
      this.#reject = reject;
      this.#watchers = signal && abortWatchers(signal).add(this.#abort);
      this.#arm(this.#order.timeout);
      this.#exchange().catch((error: unknown) => (error instanceof Failure ? this.fail(error) : this.#throw(error)));
    });
  }

  own(socket: Socket): void {
    // An error is reported by whatever is waiting on the socket; between waits it must not be fatal.
    socket.on('error', ignore);
    if (this.ended) socket.destroy();
    else this.#sockets.push(socket);
  }

  fail({ verdict }: Failure): void {
    this.#end();
    const wireBytes = this.#body?.wireBytes ?? 0;
    this.#resolve({ failure: verdict, wireBytes, address: this.address, proxied: this.proxy !== undefined });
  }

  #throw(reason: unknown): void {
    this.#end();
    this.#reject(reason);
  }

  #end(): void {
    this.ended = true;
    clearTimeout(this.#timer);
    this.#room?.abort();
    this.#watchers?.delete(this.#abort);
    for (const socket of this.#sockets) socket.destroy();
    this.#sockets.length = 0;
  }

  #arm(ms: number): void {
    this.#deadline = performance.now() + ms;
    this.#timer = setTimeout(() => this.fail(this.#lateness()), Math.min(Math.ceil(ms), LONGEST_TIMER));
  }

  #lateness(): Failure {
    const { host, hostname } = this.#order.url;
    const limit = `within ${this.#order.timeout / 1000} s`;
    if (this.stage === 'dns') return new Failure('dns', `${hostname}: the name server did not answer ${limit}`);
    if (this.stage === 'proxy' && this.proxy) return proxyFailure(this.proxy, `no connection to ${host} ${limit}`);
    if (this.stage === 'headers') return new Failure('read-timeout', `${host} did not answer ${limit}`);
    if (this.stage === 'body') return new Failure('read-timeout', `${host} did not finish its reply ${limit}`);
    const step = this.stage === 'tls' ? 'finish the TLS handshake' : 'accept the connection';
    return new Failure('connect-timeout', `${host} did not ${step} ${limit}`);
  }

  async #exchange(): Promise<void> {
    const { url, request, proxy } = this.#order;
    const key = proxy ? `${url.origin} ${proxy.id}` : url.origin;
    const idle = this.#pool.take(key);
    let answer = idle && (await this.#send(idle, true));
    while (!answer) {
      if (this.ended) return;
      const socket = await this.#dialer.dial(url, this);
      if (this.ended) return;
      answer = await this.#send(this.#pool.adopt(new Connection(key, socket, this)), false);
    }
    const latency = performance.now() - this.#sentAt;
    this.stage = 'body';

    const { head, incoming } = answer;
    const { status, headers, length } = head;
    if (status === 407 && this.proxy && forwards(this.proxy, url)) throw proxyFailure(this.proxy, refusalOf(status));
    const useful = (status >= 200 && status < 300) || request.anyStatus;
    const unwanted = Boolean(useful && request.wants && !request.wants(headers['content-type']));
    const body = new BodyReader(incoming, head, request);
    this.#body = body;
    if (useful && !unwanted) {
      const stream = request.stream && this.#offTheClock(request.stream);
      try {
        await body.read(stream, () => this.#nextStretch());
      } catch (error) {
        throw replyFailure(error, url.host, true);
      }
    } else if (incoming.complete || (typeof length === 'number' ? length <= DRAIN_BYTES : !unwanted)) {
      // From here the reply stands, however its body ends.
      clearTimeout(this.#timer);
      await body.drain();
    }

    const reply: Reply = {
      status,
      statusText: head.statusText,
      httpVersion: head.httpVersion,
      headers,
      rawHeaders: head.rawHeaders,
      requestHeaders: this.#order.shownHeaders,
      body: body.bytes(),
      truncated: body.truncated,
      tooLarge: body.tooLarge,
      unwanted,
      location: locationOf(status, headers, url),
      setCookie: false,
      latency,
      wireBytes: body.wireBytes,
      address: this.address,
      proxied: this.proxy !== undefined,
    };
    this.#end();
    this.#resolve(reply);
  }

  /** Resolves to undefined if a reused connection turns out to have been given up by the server. */
  async #send(connection: Connection, reused: boolean): Promise<Answer | undefined> {
    const { socket, address, proxy } = connection;
    const { url, request, keepAlive } = this.#order;
    const { method = 'GET', body } = request;
    let { headers } = this.#order;
    // `search` is empty for a bare question mark, which browsers send.
    let path = url.pathname + (url.search || (url.href.endsWith('?') && !url.hash ? '?' : ''));
    if (proxy && forwards(proxy, url)) {
      path = url.origin + path;
      if (proxy.login) headers = [...headers, 'Proxy-Authorization', basicAuth(proxy.login)];
    }
    this.stage = 'headers';
    this.address = address;
    this.proxy = proxy;
    this.#sockets = [socket];
    this.#sentAt = performance.now();

    const incoming = new Incoming(socket, {
      host: url.host,
      bodiless: method === 'HEAD',
      upload: body !== undefined,
      finished: ({ status }, clean) => {
        connection.incoming = undefined;
        // A server that refuses a body may never read the rest of it, nor any request that follows it.
        const unread = body !== undefined && (status >= 300 || socket.writableLength > 0);
        if (!clean || !keepAlive || unread || status === 408) return;
        // Another request may have the socket before this one settles.
        this.#sockets.length = 0;
        this.#pool.keep(connection);
      },
    });
    connection.send(requestHead(method, path, headers), body, incoming);
    try {
      const head = await incoming.head();
      if (!reused || head.status !== 408) return { head, incoming };
    } catch (error) {
      if (!reused || incoming.begun) throw error;
    }
    socket.destroy();
  }

  /** Each stretch of a large file has the whole timeout, so that a file needs no faster a line than a page does. */
  async #nextStretch(): Promise<void> {
    clearTimeout(this.#timer);
    if (!this.#room && !this.ended) {
      this.#room = new AbortController();
      await this.#order.roomForFile?.(this.#room.signal);
    }
    if (!this.ended) this.#arm(this.#order.timeout);
  }

  #offTheClock(stream: (chunk: Uint8Array) => Promise<void>): (chunk: Uint8Array) => Promise<void> {
    return async (chunk) => {
      if (this.ended) throw new Error('the request has ended');
      clearTimeout(this.#timer);
      const left = this.#deadline - performance.now();
      if (left <= 0) throw this.#lateness();
      try {
        await stream(chunk);
      } catch (error) {
        this.#throw(error);
      }
      if (!this.ended) this.#arm(left);
    };
  }
}
