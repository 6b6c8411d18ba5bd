import { getDomain } from 'tldts';

/** A host's registrable domain; for an address or a single label, the host itself. */
export const registrableDomain = (host: string): string =>
  getDomain(host, { allowPrivateDomains: true, extractHostname: false }) ?? host;
