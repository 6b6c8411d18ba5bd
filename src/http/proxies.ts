import { UsageError } from '../model/index.js';
import { bareHost, rangeMatcher, rangeProblem } from '../policy/index.js';
import type { Settings } from '../settings/index.js';
import { type Login, loginOf } from './login.js';

export interface ProxyServer {
  /** The connection pool tells proxies apart by this id, because two proxies may differ only in their login. */
  id: string;
  scheme: string;
  hostname: string;
  port: number;
  login: Login | undefined;
  /** Only the operator can set the environment, so such a proxy may be at a private address. */
  fromEnvironment: boolean;
}

export const portOf = (url: URL): number => Number(url.port) || (url.protocol === 'https:' ? 443 : 80);

function parseProxy(text: string, source: string, id: string): ProxyServer {
  const [, scheme = 'http', authority] = /^(?:(\w+):\/\/)?(.*)$/s.exec(text.trim()) ?? [];
  const socks = /^socks(4a?|5h?)?$/i.test(scheme);
  // URL normalises the host only for schemes that it knows, and ftp is one that keeps an explicit port 80.
  const url = URL.parse(`${socks ? 'ftp' : scheme}://${authority}`);
  if (!url || !(socks || /^https?$/i.test(scheme))) {
    throw new UsageError(`${source} is not a proxy's URL; write it like http://proxy.example.com:3128`, 'proxies');
  }
  return {
    id,
    scheme: scheme.toLowerCase(),
    hostname: url.hostname,
    port: socks ? Number(url.port) || 1080 : portOf(url),
    login: loginOf(url),
    fromEnvironment: id === source,
  };
}

function exemptions(noProxy: string): (url: URL) => boolean {
  const tests = (noProxy.toLowerCase().match(/[^\s,]+/g) ?? []).map((entry) => {
    if (entry === '*') return () => true;
    if (!rangeProblem(entry)) return rangeMatcher([entry]);
    const [, written = '', only] = /^\*?\.?(.*?)(?::(\d+))?$/.exec(entry) ?? [];
    const name = bareHost(written);
    return (host: string, port: number) =>
      (host === name || host.endsWith(`.${name}`)) && (!only || Number(only) === port);
  });
  return (url) => tests.some((test) => test(bareHost(url.hostname), portOf(url)));
}

/** Chooses the proxy for each request, rotating through those in the settings or else using the environment's. */
export function proxyChooser(
  settings: Pick<Settings, 'proxies' | 'useProxies'>,
  env: NodeJS.ProcessEnv,
): (url: URL) => ProxyServer | undefined {
  if (!settings.useProxies) return () => undefined;
  if (settings.proxies.length > 0) {
    const proxies = settings.proxies.map((text, i) => parseProxy(text, `proxies: entry ${i + 1}`, String(i)));
    let next = 0;
    return () => proxies[next++ % proxies.length];
  }
  const named = (variable: string) => {
    const name = [variable, variable.toUpperCase(), 'all_proxy', 'ALL_PROXY'].find((key) => env[key]?.trim());
    return name ? parseProxy(env[name] ?? '', name, name) : undefined;
  };
  const [http, https] = [named('http_proxy'), named('https_proxy')];
  const exempt = exemptions(env.no_proxy || env.NO_PROXY || '');
  return (url) => {
    const proxy = url.protocol === 'https:' ? https : http;
    return proxy && !exempt(url) ? proxy : undefined;
  };
}
