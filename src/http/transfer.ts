import type { Socket } from 'node:net';
import { abortWatchers, type Exchange, type FetchRequest, MAX_TIMER_MS, type Reply } from '../model/index.js';
import { BodyReader, DRAIN_BYTES } from './body-reader.js';
import { Connection, requestHead } from './connection.js';
import type { ConnectionPool } from './connection-pool.js';
import { type Dialer, isForwarded, type Progress, proxyFailure } from './dialer.js';
import { FetchError, replyFailure } from './fetch-error.js';
import { IncomingReply } from './incoming-reply.js';
import { basicAuth } from './login.js';
import type { ProxyServer } from './proxies.js';
import type { Head } from './reply-head.js';
import { locationOf } from './reply-headers.js';
import { proxyRefusal } from './tunnel.js';

interface TransferOptions {
  request: FetchRequest;
  url: URL;
  /** The list alternates names and values, and includes Host and Connection. */
  headers: string[];
  /** These headers hold no secrets, so they may be written to an archive. */
  recordedHeaders: Record<string, string>;
  proxy: ProxyServer | undefined;
  timeout: number;
  keepAlive: boolean;
  /** Resolves when there is memory for a large file. The reservation lasts until `done` aborts. */
  waitForFileCapacity?: (done: AbortSignal) => Promise<void>;
}

interface StartedReply {
  head: Head;
  incoming: IncomingReply;
}

const ignore = () => {};

/**
 * Runs one request under one deadline, from the name lookup to the last byte. A transfer settles once, and closes every
 * socket that it has not returned to the pool.
 */
export class Transfer implements Progress {
  stage: Progress['stage'] = 'dns';
  address: string | null = null;
  proxy: ProxyServer | undefined;
  ended = false;
  readonly #options: TransferOptions;
  readonly #pool: ConnectionPool;
  readonly #dialer: Dialer;
  #sockets: Socket[] = [];
  #body: BodyReader | undefined;
  #largeFileHold: AbortController | undefined;
  #sentAt = 0;
  #deadline = 0;
  #timer: NodeJS.Timeout | undefined;
  #watchers: Set<() => void> | undefined;
  #resolve: (exchange: Exchange) => void = ignore;
  #reject: (reason: unknown) => void = ignore;
  readonly #abort = () => this.#throw(this.#options.request.signal?.reason);

  constructor(options: TransferOptions, pool: ConnectionPool, dialer: Dialer) {
    this.#options = options;
    this.#pool = pool;
    this.#dialer = dialer;
    this.proxy = options.proxy;
  }

  /** Rejects only with the signal's reason, or with what one of the request's own callbacks threw. */
  run(): Promise<Exchange> {
    return new Promise((resolve, reject) => {
      const { signal } = this.#options.request;
      signal?.throwIfAborted();
      this.#resolve = resolve;
      this.#reject = reject;
      this.#watchers = signal && abortWatchers(signal).add(this.#abort);
      this.#startTimer(this.#options.timeout);
      this.#exchange().catch((error: unknown) => (error instanceof FetchError ? this.fail(error) : this.#throw(error)));
    });
  }

  track(socket: Socket): void {
    // Whoever waits on the socket reports its errors. This listener keeps an error between waits from being fatal.
    socket.on('error', ignore);
    if (this.ended) socket.destroy();
    else this.#sockets.push(socket);
  }

  fail({ verdict }: FetchError): void {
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
    this.#largeFileHold?.abort();
    this.#watchers?.delete(this.#abort);
    for (const socket of this.#sockets) socket.destroy();
    this.#sockets.length = 0;
  }

  #startTimer(ms: number): void {
    this.#deadline = performance.now() + ms;
    this.#timer = setTimeout(() => this.fail(this.#timeoutError()), Math.min(Math.ceil(ms), MAX_TIMER_MS));
  }

  #timeoutError(): FetchError {
    const { host, hostname } = this.#options.url;
    const limit = `within ${this.#options.timeout / 1000} s`;
    if (this.stage === 'dns') return new FetchError('dns', `${hostname}: the name server did not answer ${limit}`);
    if (this.stage === 'proxy' && this.proxy) return proxyFailure(this.proxy, `no connection to ${host} ${limit}`);
    if (this.stage === 'headers') return new FetchError('read-timeout', `${host} did not answer ${limit}`);
    if (this.stage === 'body') return new FetchError('read-timeout', `${host} did not finish its reply ${limit}`);
    const step = this.stage === 'tls' ? 'finish the TLS handshake' : 'accept the connection';
    return new FetchError('connect-timeout', `${host} did not ${step} ${limit}`);
  }

  async #exchange(): Promise<void> {
    const { url, request, proxy } = this.#options;
    const key = proxy ? `${url.origin} ${proxy.id}` : url.origin;
    const idle = this.#pool.take(key);
    let pendingReply = idle && (await this.#send(idle, true));
    while (!pendingReply) {
      if (this.ended) return;
      const socket = await this.#dialer.dial(url, this);
      if (this.ended) return;
      pendingReply = await this.#send(this.#pool.adopt(new Connection(key, socket, this)), false);
    }
    const latency = performance.now() - this.#sentAt;
    this.stage = 'body';

    const { head, incoming } = pendingReply;
    const { status, headers, length } = head;
    if (status === 407 && this.proxy && isForwarded(this.proxy, url))
      throw proxyFailure(this.proxy, proxyRefusal(status));
    const useful = (status >= 200 && status < 300) || request.anyStatus;
    const unwanted = Boolean(useful && request.wants && !request.wants(headers['content-type']));
    const body = new BodyReader(incoming, head, request);
    this.#body = body;
    if (useful && !unwanted) {
      const stream = request.stream && this.#withTimeoutPaused(request.stream);
      try {
        await body.read(stream, () => this.#nextSegment());
      } catch (error) {
        throw replyFailure(error, url.host, true);
      }
    } else if (incoming.complete || (typeof length === 'number' ? length <= DRAIN_BYTES : !unwanted)) {
      // The reply now counts as received, however its body ends.
      clearTimeout(this.#timer);
      await body.drain();
    }

    const reply: Reply = {
      status,
      statusText: head.statusText,
      httpVersion: head.httpVersion,
      headers,
      rawHeaders: head.rawHeaders,
      requestHeaders: this.#options.recordedHeaders,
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

  /** Resolves to undefined if the server had already closed a reused connection. */
  async #send(connection: Connection, reused: boolean): Promise<StartedReply | undefined> {
    const { socket, address, proxy } = connection;
    const { url, request, keepAlive } = this.#options;
    const { method = 'GET', body } = request;
    let { headers } = this.#options;
    // `search` is empty for a bare question mark, which browsers send.
    let path = url.pathname + (url.search || (url.href.endsWith('?') && !url.hash ? '?' : ''));
    if (proxy && isForwarded(proxy, url)) {
      path = url.origin + path;
      if (proxy.login) headers = [...headers, 'Proxy-Authorization', basicAuth(proxy.login)];
    }
    this.stage = 'headers';
    this.address = address;
    this.proxy = proxy;
    this.#sockets = [socket];
    this.#sentAt = performance.now();

    const incoming = new IncomingReply(socket, {
      host: url.host,
      isHeadRequest: method === 'HEAD',
      hasUpload: body !== undefined,
      finished: ({ status }, clean) => {
        connection.incoming = undefined;
        // A server that refuses a body may never read the rest of it, nor any request that follows it.
        const unread = body !== undefined && (status >= 300 || socket.writableLength > 0);
        if (!clean || !keepAlive || unread || status === 408) return;
        // Another request may take the socket from the pool before this transfer settles.
        this.#sockets.length = 0;
        this.#pool.release(connection);
      },
    });
    connection.send(requestHead(method, path, headers), body, incoming);
    try {
      const head = await incoming.head();
      if (!reused || head.status !== 408) return { head, incoming };
    } catch (error) {
      if (!reused || incoming.started) throw error;
    }
    socket.destroy();
  }

  /** Each segment of a large file gets the whole timeout, so that a file needs no more bandwidth than a page does. */
  async #nextSegment(): Promise<void> {
    clearTimeout(this.#timer);
    if (!this.#largeFileHold && !this.ended) {
      this.#largeFileHold = new AbortController();
      await this.#options.waitForFileCapacity?.(this.#largeFileHold.signal);
    }
    if (!this.ended) this.#startTimer(this.#options.timeout);
  }

  #withTimeoutPaused(stream: (chunk: Uint8Array) => Promise<void>): (chunk: Uint8Array) => Promise<void> {
    return async (chunk) => {
      if (this.ended) throw new Error('the request has ended');
      clearTimeout(this.#timer);
      const left = this.#deadline - performance.now();
      if (left <= 0) throw this.#timeoutError();
      try {
        await stream(chunk);
      } catch (error) {
        this.#throw(error);
      }
      if (!this.ended) this.#startTimer(left);
    };
  }
}
