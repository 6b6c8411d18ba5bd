import { once } from 'node:events';
import {
  type Cookies,
  type Exchange,
  type FailedFetch,
  type FetchRequest,
  parseWebUrl,
  type Reply,
  Semaphore,
} from '../model/index.js';
import { bareHost, privateKind } from '../policy/index.js';
import type { Settings } from '../settings/index.js';
import type { AddressGuard } from './address-guard.js';
import { VALID_HEADER_VALUE } from './connection.js';
import { ConnectionPool } from './connection-pool.js';
import { type Credential, credentialFinder, FRAMING_HEADER } from './credentials.js';
import type { Dialer } from './dialer.js';
import { FetchError } from './fetch-error.js';
import { Http2Origins } from './http2/origins.js';
import { repairingDialer } from './issuers/repairing-dialer.js';
import { type FindStartUrls, PlainHttpPolicy } from './plain-http.js';
import { portOf, proxyChooser } from './proxies.js';
import { Transfer } from './transfer.js';

/** A page's script may not set these headers. */
const RESERVED_HEADER = /^(host|user-agent|from|accept-encoding|proxy-.*)$/i;

/** A large file is held in memory, so one for every request in flight would take gigabytes. */
const MAX_LARGE_FILES = 4;

export function userAgentOf(settings: Settings): string {
  const { userAgent, agentName, agentVersion, agentDescription, agentUrl, agentEmail } = settings;
  const about = [agentDescription, agentUrl, agentEmail].filter(Boolean).join('; ');
  return userAgent ?? `${agentName}${agentVersion && `/${agentVersion}`}${about && ` (${about})`}`;
}

function setHeader(headers: string[], name: string, value: string): void {
  const lower = name.toLowerCase();
  const at = headers.findIndex((text, i) => i % 2 === 0 && text.toLowerCase() === lower);
  if (at < 0) headers.push(name, value);
  else headers[at + 1] = lower === 'cookie' ? `${headers[at + 1]}; ${value}` : value;
}

function plainHeaders(request: FetchRequest, recorded: Record<string, string>): string[] {
  const headers: string[] = [];
  for (const name in recorded) headers.push(name, recorded[name] ?? '');
  for (const [name, value] of Object.entries(request.headers ?? {})) {
    if (!RESERVED_HEADER.test(name) && !FRAMING_HEADER.test(name)) setHeader(headers, name, value);
  }
  if (request.body || /^(POST|PUT|PATCH)$/.test(request.method ?? '')) {
    headers.push('Content-Length', String(request.body?.length ?? 0));
  }
  return headers;
}

const notSent = (outcome: FailedFetch['failure']['outcome'], detail: string): FailedFetch => ({
  failure: { outcome, detail },
  wireBytes: 0,
  address: null,
  proxied: false,
});

interface FetcherHooks {
  findStartUrls?: FindStartUrls;
  /** Resolves when few enough files await conversion for another large file to be downloaded. */
  waitForFileCapacity?: () => Promise<void>;
}

/** Makes single HTTP requests as the crawler. The caller handles pacing, retries, redirects and robots.txt. */
export class Fetcher {
  readonly #settings: Settings;
  readonly #guard: AddressGuard;
  readonly #dialer: Dialer;
  readonly #pool = new ConnectionPool();
  readonly #http2: Http2Origins | undefined;
  readonly #proxyFor: ReturnType<typeof proxyChooser>;
  readonly #credentials: { find: ReturnType<typeof credentialFinder>; plainHttp: PlainHttpPolicy } | undefined;
  readonly #identity: Record<string, string>;
  readonly #transfers = new Set<Transfer>();
  readonly #largeFiles = new Semaphore(MAX_LARGE_FILES);
  readonly #hooks: FetcherHooks;
  #jar: import('./cookie-jar.js').CookieJar | undefined;
  readonly #closing = new AbortController();

  /** Throws a UsageError for an unusable caFile, proxy or credential. */
  constructor(settings: Settings, guard: AddressGuard, hooks: FetcherHooks = {}) {
    const { findStartUrls = async () => [] } = hooks;
    this.#settings = settings;
    this.#guard = guard;
    this.#hooks = hooks;
    this.#proxyFor = proxyChooser(settings, process.env);
    const downloads = { userAgent: userAgentOf(settings), proxyFor: this.#proxyFor, signal: this.#closing.signal };
    this.#dialer = repairingDialer(guard, settings.caFile, downloads);
    if (settings.http11 && settings.http2) this.#http2 = new Http2Origins();
    if (settings.credentials.length > 0) {
      const plainHttp = new PlainHttpPolicy(settings.seeds, findStartUrls, (url) => this.addressOf(url));
      this.#credentials = { find: credentialFinder(settings.credentials), plainHttp };
    }
    this.#identity = {
      'User-Agent': userAgentOf(settings),
      ...(settings.agentEmail && { From: settings.agentEmail }),
      Accept: 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8',
      'Accept-Encoding': settings.http11 ? 'gzip, deflate, br, zstd' : 'identity',
      Connection: settings.http11 ? 'keep-alive' : 'close',
    };
  }

  /** Rejects only when the request's signal aborts or one of its callbacks throws. */
  async get(request: FetchRequest): Promise<Exchange> {
    const url = parseWebUrl(request.url);
    if (!url) return notSent('bad-reply', 'only http and https URLs can be fetched');
    const relation = request.initiator === undefined ? 'same-site' : await this.#relationTo(request.initiator, url);
    if (relation === 'refused') return notSent('private-address', 'a public page may not reach a private address');
    const recordedHeaders: Record<string, string> = { Host: url.host, ...this.#identity };
    const { etag, lastModified } = request;
    if (etag && VALID_HEADER_VALUE.test(etag)) recordedHeaders['If-None-Match'] = etag;
    if (lastModified && VALID_HEADER_VALUE.test(lastModified)) recordedHeaders['If-Modified-Since'] = lastModified;
    const headers = plainHeaders(request, recordedHeaders);
    const credentials = (relation === 'same-site' && this.#credentials?.find(url)) || [];
    const hasSecrets = () => Boolean(credentials.length > 0 || request.jar || this.#jar?.holdsConfidential(url));
    if (relation === 'same-site') {
      const hasSecretsInClear = url.protocol === 'http:' && hasSecrets();
      const exposed = hasSecretsInClear ? !(await this.#credentials?.plainHttp.allowsSecrets(url)) : false;
      this.#addSecrets(headers, url, credentials, exposed, request.jar);
    }

    const { timeout, http11: keepAlive } = this.#settings;
    const options = {
      request,
      url,
      headers,
      recordedHeaders,
      proxy: this.#proxyFor(url),
      timeout,
      keepAlive,
      http2: url.protocol === 'https:' ? this.#http2 : undefined,
      waitForFileCapacity: this.#reserveLargeFile,
    };
    if (this.#closing.signal.aborted) return notSent('connection-reset', 'the crawler stopped');
    const transfer = new Transfer(options, this.#pool, this.#dialer);
    this.#transfers.add(transfer);
    const exchange = await transfer.run().finally(() => this.#transfers.delete(transfer));

    if (!exchange.failure && relation === 'same-site' && exchange.headers['set-cookie'] !== undefined)
      await this.#storeCookies(url, exchange, hasSecrets() && url.protocol === 'https:', request.jar);
    return exchange;
  }

  /** The crawl's own cookies. Most crawls never get one, so the jar is made on first use. */
  async cookieJar(): Promise<import('./cookie-jar.js').CookieJar> {
    const { CookieJar } = await import('./cookie-jar.js');
    this.#jar ??= new CookieJar();
    return this.#jar;
  }

  carriesIdentity(href: string): boolean {
    if (!this.#credentials && !this.#jar) return false;
    const url = new URL(href);
    return Boolean(this.#credentials?.find(url).length || this.#jar?.header(url, true));
  }

  /** Returns the address at which a URL's host would be dialled, or null if none is permitted. Never rejects. */
  async addressOf(url: string): Promise<string | null> {
    const parsed = URL.parse(url);
    if (!parsed?.hostname) return null;
    const found = await this.#guard.resolve(parsed.hostname, portOf(parsed));
    // Name servers rotate their answers, so sorting makes hosts that share servers agree on one address.
    if (!('addresses' in found)) return null;
    return found.addresses.filter((address) => !address.includes(':')).sort()[0] ?? found.addresses[0] ?? null;
  }

  /** Closes every connection. Requests in flight end as failures. */
  close(): void {
    this.#closing.abort();
    this.#pool.close();
    for (const transfer of this.#transfers) transfer.fail(new FetchError('connection-reset', 'the crawler stopped'));
  }

  readonly #reserveLargeFile = (done: AbortSignal): Promise<void> =>
    new Promise((resolve, reject) => {
      const hold = async (): Promise<void> => {
        await this.#hooks.waitForFileCapacity?.();
        resolve();
        if (!done.aborted) await once(done, 'abort');
      };
      this.#largeFiles.run(hold, done).catch(reject);
    });

  /** A rendered page's scripts must not borrow the operator's secrets or access to private addresses. */
  async #relationTo(initiator: string, url: URL): Promise<'same-site' | 'cross-site' | 'refused'> {
    const { hostname } = new URL(initiator);
    if (hostname === url.hostname) return 'same-site';
    const [from, to] = await Promise.all([this.addressOf(initiator), this.addressOf(url.href)]);
    if (to && privateKind(to) && !(from && privateKind(from))) return 'refused';
    const { registrableDomain } = await import('./registrable-domain.js');
    return registrableDomain(bareHost(hostname)) === registrableDomain(bareHost(url.hostname))
      ? 'same-site'
      : 'cross-site';
  }

  /** `exposed` means that the request is unencrypted and nothing shows that the operator intended that. */
  #addSecrets(headers: string[], url: URL, credentials: Credential[], exposed: boolean, jar?: Cookies): void {
    // A credential that names port 80 is meant for plain http.
    const sent = exposed ? credentials.filter(({ port }) => port === 80) : credentials;
    for (const credential of sent) for (const [name, value] of credential.headers) setHeader(headers, name, value);
    const cookies = (jar ?? this.#jar)?.header(url, !exposed);
    if (cookies) setHeader(headers, 'Cookie', cookies);
  }

  async #storeCookies(url: URL, reply: Reply, confidential: boolean, jar?: Cookies): Promise<void> {
    if (!this.#settings.cookies) return;
    const lines = reply.rawHeaders.filter((_, i, raw) => i % 2 === 1 && raw[i - 1]?.toLowerCase() === 'set-cookie');
    reply.setCookie = (jar ?? this.#jar ?? (await this.cookieJar())).store(url, lines, confidential);
  }
}
