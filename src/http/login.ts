import { unescape as percentDecode } from 'node:querystring';

export interface Login {
  username: string;
  password: string;
}

/** Reads a URL's user name and password. A percent sign that starts no escape stands for itself. */
export const loginOf = (url: URL): Login | undefined =>
  url.username || url.password
    ? { username: percentDecode(url.username), password: percentDecode(url.password) }
    : undefined;

export const basicAuth = ({ username, password }: Login): string =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
