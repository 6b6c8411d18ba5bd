import type { Content, Conversion, ConversionFailure, EncodedFingerprint, Verdict } from '../model/index.js';
import type { Settings } from '../settings/index.js';

const EXTRACT_SETTINGS = [
  'content',
  'contentSelectors',
  'dropSelectors',
  'fields',
  'pagePatterns',
  'robotsAgents',
  'agentName',
  'extractThreads',
  'convertTimeout',
  'convertMemoryMb',
] as const;
export type ExtractSettings = Pick<Settings, (typeof EXTRACT_SETTINGS)[number]>;

/** Drops all other settings, because they include secrets and a converter runs on whatever a site has sent. */
export const extractSettingsOf = (settings: ExtractSettings): ExtractSettings =>
  Object.fromEntries(EXTRACT_SETTINGS.map((name) => [name, settings[name]])) as ExtractSettings;

export interface Source {
  url: string;
  /** The whole Content-Type header, if there was one. */
  contentType: string | undefined;
  bytes: Uint8Array;
}

export interface Extraction<Body = Content> {
  content: Body;
  /** Digest of the source's bytes: equal for exact duplicates. */
  sourceHash: string;
  /** Digest of `content`: a page has changed only when this has. */
  contentHash: string;
  fingerprint: EncodedFingerprint;
  /** Hashes of some of its paragraphs. */
  paragraphs: number[];
  /** Characters of decoded source, or bytes for a binary file. */
  characters: number;
  /** Distinct absolute http(s) URLs to follow, without fragments, in page order. */
  links: string[];
  /** Those of the links whose text or attributes say that following them acts, such as "Sign out". */
  actionLinks: string[];
  canonical: string | null;
  /** The target of a meta refresh that stands in for a redirect. */
  refresh: string | null;
  noindex: boolean;
  nofollow: boolean;
  /** False when `pagePatterns` is set and the source holds none of them. */
  matchesPagePatterns: boolean;
  /** The page is an empty application shell: its content needs JavaScript. */
  shell: boolean;
  /** A short page has a password field, outside its header, menus and dialogs. */
  passwordField: boolean;
  /** The limits that the source ran into, in words, such as "only the first 50,000 links were read". */
  warnings: string[];
}

export type ExtractResult<Body = Content> = { conversion: Conversion } & (
  | { extraction: Extraction<Body>; failure?: undefined }
  | { extraction?: undefined; failure: Verdict<ConversionFailure | 'unwanted-type'> }
);
