import { Flag, type UrlRecord } from '../model/index.js';
import { bareHost, privateKind } from '../policy/index.js';

/** Finds the stored URLs that are zero hops from a seed and contain `text`. */
export type FindStartUrls = (text: string) => Promise<Pick<UrlRecord, 'url' | 'flags' | 'parentId'>[]>;

/** A refusal is reconsidered after this long, since seeds and enqueued URLs can be added during a run. */
const REFUSAL_TTL = 60_000;

const isHttps = ({ protocol }: URL): boolean => protocol === 'https:';
const withoutWww = ({ hostname }: URL): string => bareHost(hostname).replace(/^www\./, '');

/** Returns undefined if none of the start URLs is on the URL's host. */
function byHost(url: URL, startUrls: URL[]): boolean | undefined {
  const onHost = startUrls.filter((one) => withoutWww(one) === withoutWww(url));
  if (onHost.length === 0) return undefined;
  return !onHost.some(isHttps) || onHost.some(({ origin }) => origin === url.origin);
}

/**
 * Decides whether secrets may be sent to an http origin, which requires that the operator meant to reach it
 * unencrypted. Only the URLs given to the collection count, because the site controls its links, redirects and
 * sitemaps.
 */
export class PlainHttpPolicy {
  readonly #seeds: URL[];
  readonly #findStartUrls: FindStartUrls;
  readonly #addressOf: (url: string) => Promise<string | null>;
  readonly #answers = new Map<string, Promise<boolean>>();

  constructor(seeds: string[], findStartUrls: FindStartUrls, addressOf: (url: string) => Promise<string | null>) {
    this.#seeds = seeds.flatMap((seed) => URL.parse(seed) ?? []);
    this.#findStartUrls = findStartUrls;
    this.#addressOf = addressOf;
  }

  allowsSecrets(url: URL): Promise<boolean> {
    const known = this.#answers.get(url.origin);
    if (known) return known;
    const answer = this.#decide(url);
    const forget = (): void => void this.#answers.delete(url.origin);
    this.#answers.set(url.origin, answer);
    answer.then((allowed) => allowed || setTimeout(forget, REFUSAL_TTL).unref(), forget);
    return answer;
  }

  async #decide(url: URL): Promise<boolean> {
    // The settings come first, because they cost no query and a caller who can only enqueue must not overrule them.
    const forHost = byHost(url, this.#seeds) ?? byHost(url, await this.#startUrls(withoutWww(url)));
    if (forHost !== undefined) return forHost;
    const { registrableDomain } = await import('./registrable-domain.js');
    const site = registrableDomain(bareHost(url.hostname));
    const startUrls = [...this.#seeds, ...(await this.#startUrls(site))];
    const inDomain = startUrls.filter(({ hostname }) => registrableDomain(bareHost(hostname)) === site);
    if (inDomain.length > 0) return !inDomain.some(isHttps);
    // Intranet hosts, such as wiki and files, share no domain.
    if (this.#seeds.some(isHttps) || (await this.#startUrls('https://')).some(isHttps)) return false;
    const address = await this.#addressOf(url.href);
    return address !== null && Boolean(privateKind(address));
  }

  /** Returns the URLs that came from a seed list or were enqueued. */
  async #startUrls(text: string): Promise<URL[]> {
    return (await this.#findStartUrls(text))
      .filter(({ flags, parentId }) => parentId === null && flags & (Flag.seed | Flag.enqueued | Flag.staged))
      .filter(({ flags }) => !(flags & Flag.pushed))
      .flatMap(({ url }) => URL.parse(url) ?? []);
  }
}
