import { once } from 'node:events';
import { request } from 'node:http';
import { isIPv4, type Socket } from 'node:net';
import { messageOf } from '../model/index.js';
import { bareHost } from '../policy/index.js';
import { basicAuth } from './login.js';
import type { ProxyServer } from './proxies.js';

/** SOCKS 4 and 5 are given the address that was checked. The other kinds of proxy are given the name. */
export const resolvesNames = (proxy: ProxyServer): boolean => proxy.scheme !== 'socks4' && proxy.scheme !== 'socks5';

export const proxyRefusal = (status: number | undefined): string =>
  status === 407 ? 'it wants a valid username and password (407)' : `it answered ${status}`;

/** Asks a connected proxy for a tunnel to a host. The message of any error is safe to show. */
export async function tunnel(
  socket: Socket,
  proxy: ProxyServer,
  { hostname, port, addresses }: { hostname: string; port: number; addresses: string[] },
): Promise<void> {
  if (proxy.scheme.startsWith('socks')) {
    const { SocksClient } = await import('socks');
    const type = proxy.scheme.startsWith('socks4') ? 4 : 5;
    const host = resolvesNames(proxy) ? bareHost(hostname) : addresses.find((one) => type === 5 || isIPv4(one));
    if (!host) throw new Error('SOCKS 4 cannot reach an IPv6 address');
    const { username: userId, password } = proxy.login ?? {};
    await SocksClient.createConnection({
      command: 'connect',
      existing_socket: socket,
      destination: { host, port },
      proxy: { type, host: proxy.hostname, port: proxy.port, userId, password },
    }).catch((error: unknown) => {
      // The library's error carries its options, which include the login.
      throw new Error(messageOf(error));
    });
    return;
  }
  const path = `${hostname}:${port}`;
  const headers = ['Host', path, 'Connection', 'keep-alive'];
  if (proxy.login) headers.push('Proxy-Authorization', basicAuth(proxy.login));
  const asked = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  const [{ statusCode }] = await once(asked, 'connect');
  if (statusCode < 200 || statusCode > 299) throw new Error(proxyRefusal(statusCode));
}
