import { useExternal } from '../use-external.js';

export type Access = 'missing' | 'refused' | 'given';

// Local storage, unlike a cookie, is kept apart from other ports of this host and is never sent unasked.
const KEY = 'seine.token';
let refused = false;

export const currentToken = (): string | null => localStorage.getItem(KEY);

const currentAccess = (): Access => (refused ? 'refused' : currentToken() ? 'given' : 'missing');

export function storeToken(token: string | null): void {
  refused = false;
  if (token) localStorage.setItem(KEY, token);
  else localStorage.removeItem(KEY);
  dispatchEvent(new Event(KEY));
}

/** A late refusal is ignored if the token has been replaced since the request. */
export function noteRefusal(token: string | null): void {
  if (token !== currentToken()) return;
  refused = true;
  dispatchEvent(new Event(KEY));
}

/** The token in the link that `seine serve` prints is removed from the address bar, so that it stays out of the history. */
export function takeTokenFromAddress(): void {
  const address = new URL(location.href);
  const token = address.searchParams.get('token');
  if (token === null) return;
  if (token) storeToken(token);
  address.searchParams.delete('token');
  history.replaceState(null, '', address);
}

export const useAccess = (): Access => useExternal(currentAccess, KEY, 'storage');
