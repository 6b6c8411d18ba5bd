import type { ClientHttp2Session, OutgoingHttpHeaders, SecureClientSessionOptions } from 'node:http2';
import type { Socket } from 'node:net';
import type { ConnectionPool } from '../connection-pool.js';
import type { ProxyServer } from '../proxies.js';
import { MAX_HEADER_BYTES } from '../reply-head.js';
import type { Http2Origins } from './origins.js';
import { relay } from './relay.js';
import { Http2Reply } from './reply.js';

/** A server may send this much of a body ahead of its reader. The protocol's 64 KiB would slow a distant one. */
const STREAM_WINDOW_BYTES = 2 ** 20;
const CONNECTION_WINDOW_BYTES = 16 * STREAM_WINDOW_BYTES;
/** HTTP/2 forbids these headers. */
const HTTP1_HEADER = /^(connection|keep-alive|proxy-connection|transfer-encoding|upgrade|http2-settings|te)$/;

const SESSION_OPTIONS: SecureClientSessionOptions & { strictFieldWhitespaceValidation: boolean } = {
  settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES, maxHeaderListSize: MAX_HEADER_BYTES },
  maxHeaderListPairs: MAX_HEADER_BYTES / 32,
  // Node would drop a header whose value ends in a space, which browsers accept.
  strictFieldWhitespaceValidation: false,
};

interface Request {
  method: string;
  host: string;
  path: string;
  /** The list alternates names and values. */
  headers: string[];
  body: Uint8Array | undefined;
}

interface Owners {
  pool: ConnectionPool;
  origins: Http2Origins;
}

export const speaksHttp2 = (socket: Socket): boolean => 'alpnProtocol' in socket && socket.alpnProtocol === 'h2';

function fieldsOf({ method, host, path, headers }: Request): OutgoingHttpHeaders {
  const fields: OutgoingHttpHeaders = { ':method': method, ':authority': host, ':scheme': 'https', ':path': path };
  for (let i = 0; i < headers.length; i += 2) {
    const name = (headers[i] ?? '').toLowerCase();
    if (name === 'host') fields[':authority'] = headers[i + 1]?.trim();
    else if (!HTTP1_HEADER.test(name)) fields[name] = headers[i + 1]?.trim();
  }
  return fields;
}

/**
 * An HTTP/2 connection over a socket that the dialer has opened and verified. It serves one origin only, even if its
 * certificate names others, because the guard has passed only that one. It returns to the pool when its last stream ends.
 */
export class Http2Connection {
  readonly key: string;
  readonly socket: Socket;
  readonly address: string | null;
  readonly proxy: ProxyServer | undefined;
  /** A reply has begun on it, so the server's HTTP/2 works. */
  hasAnswered = false;
  /** Node has given up on it, because the server broke the protocol. */
  isGarbled = false;
  /** The server will not process the streams that are numbered above this. */
  lastStreamId = Number.POSITIVE_INFINITY;
  readonly #origin: string;
  readonly #owners: Owners;
  readonly #session: ClientHttp2Session;
  /** It is unknown until the server has sent its settings. */
  #maxStreams: number | undefined;
  #streams = 0;
  #retired = false;

  constructor(
    key: string,
    origin: string,
    socket: Socket,
    { address, proxy }: Pick<Http2Connection, 'address' | 'proxy'>,
    owners: Owners,
  ) {
    this.key = key;
    this.socket = socket;
    this.address = address;
    this.proxy = proxy;
    this.#origin = origin;
    this.#owners = owners;
    this.#session = process
      .getBuiltinModule('node:http2')
      .connect(origin, { ...SESSION_OPTIONS, createConnection: () => relay(socket, () => this.#giveUp()) })
      // Each stream reports the error too.
      .on('error', () => this.retire())
      .on('connect', (session) => session.destroyed || session.setLocalWindowSize(CONNECTION_WINDOW_BYTES))
      .on('remoteSettings', ({ maxConcurrentStreams = Number.POSITIVE_INFINITY }) => {
        this.#maxStreams = maxConcurrentStreams;
      })
      .on('goaway', (_code, lastStreamId) => {
        this.lastStreamId = lastStreamId;
        this.retire();
      });
  }

  /** The server has sent its settings, as HTTP/2 requires it to do first. */
  get hasGreeted(): boolean {
    return this.#maxStreams !== undefined;
  }

  get isOpen(): boolean {
    return !this.#retired && !this.#session.closed && !this.#session.destroyed && this.#maxStreams !== 0;
  }

  get hasRoom(): boolean {
    return this.isOpen && this.#streams < (this.#maxStreams ?? 1);
  }

  /** The caller must close the reply, however it ends. */
  send(request: Request): Http2Reply {
    if (this.#streams++ === 0) this.#owners.pool.share(this);
    return new Http2Reply(this, request.host, () => {
      const stream = this.#session.request(fieldsOf(request), { endStream: !request.body?.length });
      return request.body?.length ? stream.end(request.body) : stream;
    });
  }

  streamClosed(): void {
    if (--this.#streams === 0) this.#owners.pool.release(this);
  }

  /** It takes no more requests, and those that it carries may finish. */
  retire(): void {
    this.#retired = true;
  }

  /** Retires it, and has the origin asked in HTTP/1.1 from now on. */
  fallBack(): void {
    this.retire();
    this.#owners.origins.avoid(this.#origin);
  }

  #giveUp(): void {
    this.isGarbled = true;
    this.close();
  }

  close(): void {
    this.retire();
    // The caller may be inside one of the session's own callbacks, where destroying it is not safe.
    setImmediate(() => {
      this.#session.destroy();
      // The session has written its GOAWAY by then, and a stalled server must not keep the socket open.
      setImmediate(() => this.socket.destroy());
    });
  }
}
