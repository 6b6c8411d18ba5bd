import { unescape as percentDecode } from 'node:querystring';
import { basicAuth } from '../../http/index.js';
import { messageOf, type Send } from '../../model/index.js';
import { retryAfter } from '../../policy/index.js';
import type { SinkSettings } from '../../settings/index.js';
import { SinkUnavailable } from './sink.js';

export type HttpResponse = Awaited<ReturnType<Send>>;
export type Login = Pick<SinkSettings, 'username' | 'password' | 'token'>;
type Call = Omit<Parameters<Send>[0], 'url'> & { path?: string };

export const succeeded = (response: HttpResponse): boolean => response.status >= 200 && response.status < 300;

/** Cuts another server's text to one short line that is safe in a terminal and in any database. */
export const excerpt = (text: string): string =>
  text
    .slice(0, 400)
    .replace(/[\s\p{Cc}\p{Cs}]+/gu, ' ')
    .trim();

/** Returns undefined when the body is not a JSON object, as when a proxy answered in the server's place. */
export function jsonOf<T extends object>(response: HttpResponse): Partial<T> | undefined {
  try {
    const value = JSON.parse(response.body);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

function advice(status: number): string {
  if (status === 401 || status === 403) return ' (check the credentials and their rights)';
  return status >= 300 && status < 400 ? ' (redirects are not followed: give the final URL)' : '';
}

function authorization(url: URL, login: Login, tokenScheme: string): Record<string, string> {
  if (login.token) return { authorization: `${tokenScheme} ${login.token}` };
  const { username = percentDecode(url.username), password = percentDecode(url.password) } = login;
  return username || password ? { authorization: basicAuth({ username, password }) } : {};
}

/** Calls one server with a login. Messages name only the host, because the rest of a URL can be a secret. */
export class Endpoint {
  readonly #send: Send;
  readonly #base: string;
  readonly #host: string;
  readonly #authorization: Record<string, string>;
  readonly #secrets: string[];

  constructor(send: Send, address: string, login: Login = {}, tokenScheme = 'Bearer') {
    const url = new URL(address);
    this.#send = send;
    this.#base = url.origin + url.pathname + url.search;
    this.#host = url.host;
    this.#authorization = authorization(url, login, tokenScheme);
    const sent = this.#authorization.authorization?.replace(/^\S+ /, '');
    this.#secrets = [sent ?? '', login.password ?? percentDecode(url.password)].filter(Boolean);
  }

  /** Returns a response of any status, and throws SinkUnavailable when no response arrives. */
  async call({ path = '', headers, ...request }: Call): Promise<HttpResponse> {
    request.signal?.throwIfAborted();
    const type: Record<string, string> = request.body === undefined ? {} : { 'content-type': 'application/json' };
    try {
      const all = { ...type, ...this.#authorization, ...headers };
      return await this.#send({ ...request, url: this.#base + path, headers: all });
    } catch (error) {
      request.signal?.throwIfAborted();
      throw new SinkUnavailable(messageOf(error));
    }
  }

  unavailable(response: HttpResponse, detail = response.body): SinkUnavailable {
    // A server that refuses a login may repeat it, and this message is stored and logged.
    const words = excerpt(this.#secrets.reduce((text, secret) => text.replaceAll(secret, '********'), detail));
    return new SinkUnavailable(
      `${this.#host} answered ${response.status}${advice(response.status)}${words && `: ${words}`}`,
      retryAfter(response.headers, Date.now()),
    );
  }
}
