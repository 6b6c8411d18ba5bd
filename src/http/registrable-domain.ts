import { getDomain } from 'tldts';

/** An IP address or a single label has no registrable domain, so the host itself is returned. */
export const registrableDomain = (host: string): string =>
  getDomain(host, { allowPrivateDomains: true, extractHostname: false }) ?? host;
