import { useEffect, useState } from 'preact/hooks';

export type Access = 'missing' | 'refused' | 'given';

// Local storage, unlike a cookie, is kept apart from other ports of this host and is never sent unasked.
const KEY = 'seine.token';
const changes = new EventTarget();
let refused = false;

export const currentToken = (): string | null => localStorage.getItem(KEY);

const currentAccess = (): Access => (refused ? 'refused' : currentToken() ? 'given' : 'missing');

export function storeToken(token: string | null): void {
  refused = false;
  if (token) localStorage.setItem(KEY, token);
  else localStorage.removeItem(KEY);
  changes.dispatchEvent(new Event('change'));
}

/** A late refusal is ignored if the token has been replaced since the request. */
export function noteRefusal(token: string | null): void {
  if (token !== currentToken()) return;
  refused = true;
  changes.dispatchEvent(new Event('change'));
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

export function useAccess(): Access {
  const [access, setAccess] = useState(currentAccess);
  useEffect(() => {
    const follow = (): void => setAccess(currentAccess());
    changes.addEventListener('change', follow);
    addEventListener('storage', follow);
    follow();
    return () => {
      changes.removeEventListener('change', follow);
      removeEventListener('storage', follow);
    };
  }, []);
  return access;
}
