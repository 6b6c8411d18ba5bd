import { hash } from 'node:crypto';

/** The digest of a source's bytes, or of a page's content. */
export const digest = (data: Uint8Array | string): string => hash('sha256', data).slice(0, 32);
