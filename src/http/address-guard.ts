import { isIP } from 'node:net';
import { LRUCache } from 'lru-cache';
import { UsageError, type Verdict } from '../model/index.js';
import { addressRefusal, bareHost, isLocalName, privateKind, rangeMatcher, rangeProblem } from '../policy/index.js';
import { NameResolver } from './name-resolver.js';

type Resolution = { addresses: string[] } | { failure: Verdict<'dns' | 'private-address'> };
type Trusts = (hostname: string, port: number) => boolean | Promise<boolean>;

/**
 * Decides which addresses may be dialled. Callers connect to an address that `resolve` returned and never to the name,
 * so a name server cannot change its answer between the check and the connection.
 */
export class AddressGuard {
  readonly #allowed: (address: string) => boolean;
  readonly #trusts: Trusts;
  readonly #names: NameResolver;
  /** Refusals are not cached, because the operator may name another host at any time. */
  readonly #trusted = new LRUCache<string, true>({ max: 10_000 });

  /** `trusts` receives the host name as a URL writes it (lower case, IPv6 in brackets) and always a port. */
  constructor(allowPrivate: string[], trusts: Trusts, names = new NameResolver()) {
    const problem = allowPrivate.map(rangeProblem).find(Boolean);
    if (problem) throw new UsageError(`allowPrivate: ${problem}`, 'allowPrivate');
    this.#allowed = rangeMatcher(allowPrivate);
    this.#trusts = trusts;
    this.#names = names;
  }

  /** Never rejects. If a host has both permitted and refused addresses, only the permitted ones are returned. */
  async resolve(hostname: string, port: number, operatorNamed = false): Promise<Resolution> {
    const name = bareHost(hostname);
    const found = isIP(name) ? [name] : await this.#names.resolve(name);
    if (!Array.isArray(found)) return { failure: { outcome: 'dns', detail: `${name}: ${found.problem}` } };

    const open = found.filter((address) => !privateKind(address) || this.#allowed(address));
    if (open.length === found.length) return { addresses: open };
    try {
      if (operatorNamed || (await this.#isTrusted(hostname, port))) return { addresses: found };
    } catch {
      // A refusal is final, so a check that could not be made is reported as a failure that is retried.
      return { failure: { outcome: 'dns', detail: `${name}: could not check whether this private host is trusted` } };
    }
    if (open.length > 0) return { addresses: open };

    const [address = name] = found;
    return { failure: { outcome: 'private-address', detail: addressRefusal(name, address) } };
  }

  /** Tells whether a proxy, which may sit in a private network, may look up a name that does not resolve here. */
  async mayDelegate(hostname: string, port: number): Promise<boolean> {
    const name = bareHost(hostname);
    return (!isIP(name) && !isLocalName(name)) || this.#isTrusted(hostname, port).catch(() => false);
  }

  /** Ends the lookups in flight so that the process can exit. The guard stays usable. */
  close(): void {
    this.#names.cancel();
  }

  async #isTrusted(hostname: string, port: number): Promise<boolean> {
    const key = `${hostname} ${port}`;
    if (this.#trusted.get(key)) return true;
    if (!(await this.#trusts(hostname, port))) return false;
    this.#trusted.set(key, true);
    return true;
  }
}
