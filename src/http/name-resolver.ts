import { lookup, Resolver } from 'node:dns/promises';
import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { errorCode, Semaphore } from '../model/index.js';

/** The addresses have IPv4 first. */
type LookupResult = string[] | { problem: string };

const MAX_NAMES = 50_000;
const FOUND_TTL = 300_000;
const MISSING_TTL = 30_000;
/** This time is shorter than the pause before a retry, so that the retry makes a new query. */
const FAILURE_TTL = 500;
const SYSTEM_TIMEOUT = 10_000;
/** The IPv6 answer is awaited for this long after the IPv4 answer (RFC 8305). */
const FAMILY_GRACE = 50;
const MISSING = { problem: 'no such host' };
const HOSTS_FILE =
  process.platform === 'win32' ? `${process.env.SystemRoot}\\System32\\drivers\\etc\\hosts` : '/etc/hosts';

/** Each system lookup blocks a thread of libuv's pool, which the whole process shares. */
const systemLookups = new Semaphore(2);

function parseHosts(text: string): Map<string, string[]> {
  const hosts = new Map<string, string[]>();
  for (const line of text.toLowerCase().split('\n')) {
    const [address = '', ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
    if (!isIP(address)) continue;
    for (const name of names) hosts.set(name, [...(hosts.get(name) ?? []), address]);
  }
  return hosts;
}

/**
 * Looks up names and caches the answers. Queries go straight to the name servers, which takes no thread, so any number
 * may be slow at once. The system's resolver blocks a thread but knows search domains, mDNS and VPNs, so it gets only
 * the names that the servers have promptly refused.
 */
export class NameResolver {
  readonly #answers = new LRUCache<string, Promise<LookupResult>>({ max: MAX_NAMES, ttl: FOUND_TTL });
  readonly #dns = new Resolver({ timeout: 2500, tries: 2 });
  readonly #hostsFile: string;
  readonly #askSystem: boolean;
  #hosts: { entries: Promise<Map<string, string[]>>; expires: number } | undefined;

  /** If `servers` is given, the system's resolver is never asked. */
  constructor({ servers, hostsFile = HOSTS_FILE }: { servers?: string[]; hostsFile?: string } = {}) {
    if (servers) this.#dns.setServers(servers);
    this.#askSystem = !servers;
    this.#hostsFile = hostsFile;
  }

  /** Never rejects, because a failed lookup is a result too. */
  resolve(name: string): Promise<LookupResult> {
    const known = this.#answers.get(name);
    if (known) return known;
    const pending: Promise<LookupResult> = this.#find(name).then((answer) => {
      if (Array.isArray(answer)) return answer.toSorted((a, b) => isIP(a) - isIP(b));
      this.#answers.delete(name);
      this.#answers.set(name, pending, { ttl: answer === MISSING ? MISSING_TTL : FAILURE_TTL });
      return answer;
    });
    this.#answers.set(name, pending);
    return pending;
  }

  /** Fails the queries in flight, which would otherwise keep the process alive. */
  cancel(): void {
    this.#dns.cancel();
  }

  async #find(name: string): Promise<LookupResult> {
    // RFC 6761 fixes the answer for these names.
    if (name === 'localhost') return ['127.0.0.1', '::1'];
    const listed = (await this.#listedHosts()).get(name);
    if (listed) return listed;
    if (name.endsWith('.localhost')) return ['127.0.0.1', '::1'];
    if (name.endsWith('.invalid')) return MISSING;
    // A single label is meant for the search domains.
    if (this.#askSystem && !name.includes('.')) return this.#fromSystem(name);
    try {
      return await this.#fromServers(name);
    } catch (error) {
      const codes = (error instanceof AggregateError ? error.errors : [error]).map(errorCode);
      const failure = codes.find((code) => !['ENOTFOUND', 'ENODATA', 'EBADNAME'].includes(code));
      if (failure === 'ETIMEOUT') return { problem: 'the name server did not answer' };
      if (this.#askSystem && failure !== 'ESERVFAIL' && failure !== 'ECANCELLED') return this.#fromSystem(name);
      return failure === undefined ? MISSING : { problem: `the name server failed (${failure})` };
    }
  }

  #listedHosts(): Promise<Map<string, string[]>> {
    if (!this.#hosts || this.#hosts.expires < performance.now()) {
      const entries = readFile(this.#hostsFile, 'utf8').then(parseHosts, () => new Map<string, string[]>());
      this.#hosts = { entries, expires: performance.now() + MISSING_TTL };
    }
    return this.#hosts.entries;
  }

  async #fromServers(name: string): Promise<string[]> {
    const found: string[] = [];
    const queries = [this.#dns.resolve4(name), this.#dns.resolve6(name)].map(async (query) => {
      if (found.push(...(await query).slice(0, 8)) === 0) throw Object.assign(new Error(), { code: 'ENODATA' });
    });
    await Promise.any(queries);
    // IPv4 is always awaited, because many machines have no IPv6 route and the answer is cached for minutes.
    await Promise.allSettled(queries.slice(0, 1));
    await Promise.race([Promise.allSettled(queries), sleep(FAMILY_GRACE)]);
    return found;
  }

  async #fromSystem(name: string): Promise<LookupResult> {
    try {
      const found = await systemLookups.run(() => lookup(name, { all: true }), AbortSignal.timeout(SYSTEM_TIMEOUT));
      return found.map(({ address }) => address);
    } catch (error) {
      return errorCode(error) === 'ENOTFOUND' ? MISSING : { problem: 'the name server did not answer' };
    }
  }
}
