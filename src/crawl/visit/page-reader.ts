import { hash } from 'node:crypto';
import type { Renderer } from '../../browser/index.js';
import { type Extraction, type Extractor, type ExtractResult, fileTooLarge } from '../../extract/index.js';
import {
  type Content,
  type Conversion,
  counted,
  hashRouteOf,
  type Observation,
  type PackedContent,
  type PageTraits,
  type Reply,
  sectionsAfterEdit,
  textOf,
  unpack,
  type Verdict,
  withHashRoutes,
} from '../../model/index.js';
import {
  classifyByPhrase,
  isActionLabel,
  MARKDOWN_LINK,
  type Rules,
  robotsAgents,
  robotsTag,
  type Wording,
} from '../../policy/index.js';

/** Changes a page's content before it is stored, or drops its document by returning null. */
export type Transform = (content: Content, url: string) => Content | null | Promise<Content | null>;

export const NOINDEX_BY_HEADER: Verdict = { outcome: 'noindex', detail: 'its X-Robots-Tag header says so' };

const MAX_VALIDATOR_LENGTH = 1000;
const validator = (value: string | undefined): string | null =>
  value && value.length <= MAX_VALIDATOR_LENGTH ? value : null;

export const validatorsOf = ({ headers }: Reply): Pick<Observation, 'etag' | 'lastModified'> => ({
  etag: validator(headers.etag),
  lastModified: validator(headers['last-modified']),
});

/** A phrase such as "not found" is evidence only at the start of a short page. */
const MAX_NOTICE_BYTES = 2500;
const OPENING_CHARACTERS = 300;
const MAX_WORDING_BYTES = 20_000;

const RENDERING_IS_OFF = 'rendering is turned off; --render auto runs its scripts in Chromium';
const STILL_LOADING = /^\W*(loading|please wait)\b/i;

/** What a reading needs to know of the crawl. */
type Progress = { signal: AbortSignal; round: number };

/** It has a `sourceHash` if the same bytes are sure to give the same result. */
type Reading = Observation & { wording?: () => Wording; sourceHash?: string | undefined };

type Extracted = (ExtractResult<PackedContent> | { extraction?: undefined; failure: Verdict }) & {
  rendered?: boolean;
  unrendered?: string;
};

/** Adds what only the browser could tell to the extraction of a rendered page. */
function afterRendering(
  page: Extraction<PackedContent>,
  raw: Extraction<PackedContent>,
  routeLinks: { url: string; label: string }[],
): Extraction<PackedContent> {
  const text = page.shell ? textOf(page.content.text) : '';
  const actions = routeLinks.filter(({ url, label }) => isActionLabel(label, url));
  return {
    ...page,
    // A short page that the scripts have drawn is real, whatever else makes it look like a shell.
    shell: page.shell && (text === textOf(raw.content.text) || STILL_LOADING.test(text)),
    links: [...new Set([...page.links, ...routeLinks.map(({ url }) => url)])],
    linkList: withHashRoutes(page.linkList),
    actionLinks: [...page.actionLinks, ...actions.map(({ url }) => url)],
  };
}

function traitsOf(
  { content, fingerprint, paragraphs, shell, passwordField }: Extraction<PackedContent>,
  unrendered: string | undefined,
): PageTraits {
  const isNotice = content.text.length <= MAX_NOTICE_BYTES && content.contentType.includes('html');
  const opening = isNotice ? `${content.title} ${textOf(content.text).slice(0, OPENING_CHARACTERS)}` : '';
  return {
    fingerprint,
    paragraphs,
    blank: !content.markdown.length,
    shell,
    unrendered: shell ? unrendered : undefined,
    passwordField,
    phrase: isNotice ? classifyByPhrase(opening, passwordField) : null,
    likeMadeUpUrl: false,
  };
}

const wordingOf = (url: string, { content }: Extraction<PackedContent>): Wording => ({
  url,
  title: content.title,
  text: textOf(content.markdown.slice(0, MAX_WORDING_BYTES)).replace(MARKDOWN_LINK, ' ').replaceAll('\\', ''),
});

/** Extracts a successful reply, and reports what it holds: content, only links, or a meta refresh. */
export class PageReader {
  readonly #rules: Rules;
  readonly #extractor: Extractor;
  readonly #renderer: () => Promise<Renderer>;
  readonly #transform: Transform | undefined;

  /** `renderer` is called only for a page that needs it, so that an ordinary crawl never loads its code. */
  constructor(rules: Rules, extractor: Extractor, renderer: () => Promise<Renderer>, transform: Transform | undefined) {
    this.#rules = rules;
    this.#extractor = extractor;
    this.#renderer = renderer;
    this.#transform = transform;
  }

  headerRules({ headers, rawHeaders }: Reply): { noindex: boolean; nofollow: boolean } {
    const { settings } = this.#rules;
    if (!settings.obeyRobots || headers['x-robots-tag'] === undefined) return { noindex: false, nofollow: false };
    const values = rawHeaders.filter((_, i) => i % 2 === 1 && rawHeaders[i - 1]?.toLowerCase() === 'x-robots-tag');
    return robotsTag(values, robotsAgents(settings));
  }

  async read(url: string, flags: number, reply: Reply, progress: Progress): Promise<Reading> {
    const { obeyRobots, useCanonical } = this.#rules.settings;
    const declared = reply.headers['content-type']?.split(';', 1)[0]?.trim().toLowerCase().slice(0, 100) || null;
    if (reply.unwanted) return { outcome: 'unwanted-type', detail: declared, contentType: declared };
    if (reply.tooLarge) {
      // A failure keeps the stored document, which a header that forbids indexing must still remove.
      const verdict = this.headerRules(reply).noindex ? NOINDEX_BY_HEADER : fileTooLarge(this.#rules.settings);
      return { ...verdict, contentType: declared };
    }
    const conversions: Conversion[] = [];
    const facts = { contentType: declared, bytes: reply.body.length, conversions };
    const truncation = reply.truncated ? [`truncated after ${counted(facts.bytes, 'byte')}`] : [];
    const { extraction, failure, rendered, unrendered } = await this.#extract(url, reply, conversions, progress);
    if (!extraction) return { ...facts, outcome: failure.outcome, detail: [failure.detail, ...truncation].join('; ') };

    const { content, characters, sourceHash, edges } = extraction;
    const canonical = useCanonical ? extraction.canonical : null;
    if (extraction.refresh)
      return { ...facts, characters, outcome: 'redirect', detail: 'by meta refresh', location: extraction.refresh };
    const header = this.headerRules(reply);
    const follows = this.#rules.follows(url, flags) && !header.nofollow && !(obeyRobots && extraction.nofollow);
    // A rendered page changes without its shell changing, and a 304 would not show that a header has been taken away.
    const conditional = !rendered && !unrendered && !header.noindex && !header.nofollow;
    const unindexed = this.#whyUnindexed(url, flags, extraction, header.noindex);
    const observation: Reading = {
      outcome: unindexed?.outcome ?? 'indexed',
      detail: unindexed?.detail ?? ([...truncation, ...extraction.warnings].join('; ') || null),
      contentType: content.contentType,
      bytes: facts.bytes,
      conversions,
      characters,
      links: follows ? extraction.links : [],
      linkList: extraction.linkList,
      actionLinks: extraction.actionLinks,
      traits: traitsOf(extraction, unrendered),
      wording: () => wordingOf(url, extraction),
      // A transform may depend on more than the page.
      sourceHash: conditional && !this.#transform ? sourceHash : undefined,
      ...(conditional && validatorsOf(reply)),
    };
    if (unindexed) return observation;

    if (!this.#transform)
      return Object.assign(observation, {
        page: { content, sourceHash, contentHash: extraction.contentHash, canonical, edges },
      });

    const { sections, ...original } = unpack(content);
    const final = await this.#transform({ ...original }, url);
    if (!final) return { ...observation, outcome: 'not-processed', detail: 'the transform dropped it' };
    const contentHash = hash('sha256', JSON.stringify(final), 'base64url');
    observation.page = {
      content: { ...final, sections: sectionsAfterEdit(sections, original, final) },
      sourceHash,
      contentHash,
      canonical,
      edges: final.text === original.text && final.markdown === original.markdown ? edges : undefined,
    };
    return observation;
  }

  /** The wording of the answer for a made-up URL. The user's transform does not see it. */
  async wording(url: string, reply: Reply, progress: Progress): Promise<Wording | null> {
    const { extraction } = await this.#extract(url, reply, [], progress);
    return extraction ? wordingOf(url, extraction) : null;
  }

  #whyUnindexed(url: string, flags: number, page: Extraction<PackedContent>, byHeader: boolean): Verdict | undefined {
    if (byHeader) return NOINDEX_BY_HEADER;
    if (this.#rules.settings.obeyRobots && page.noindex)
      return { outcome: 'noindex', detail: 'its robots meta tag says so' };
    const detail =
      this.#rules.unprocessed(url, flags) ?? (page.matchesPagePatterns ? null : 'it holds none of the page patterns');
    return detail ? { outcome: 'not-processed', detail } : undefined;
  }

  async #extract(
    url: string,
    reply: Reply,
    conversions: Conversion[],
    { signal, round }: Progress,
  ): Promise<Extracted> {
    const source = { url, contentType: reply.headers['content-type'], bytes: reply.body };
    const raw = await this.#extractor.extractPacked(source);
    conversions.push(raw.conversion);
    const { extraction } = raw;
    if (!extraction || extraction.refresh) return raw;
    const { render } = this.#rules.settings;
    // Only a page's scripts know what a hash route means.
    const isAsked = (render === 'always' || hashRouteOf(url)) && extraction.content.contentType.includes('html');
    if (!extraction.shell && !isAsked) return raw;
    if (render === 'never') return { ...raw, unrendered: RENDERING_IS_OFF };

    const began = performance.now();
    const rendering = await (await this.#renderer()).render({ ...source, round }, signal);
    if ('unavailable' in rendering) {
      const detail = rendering.unavailable;
      // The operator wants no page stored as it arrived, so this one keeps the document that it has.
      return render === 'always' ? { failure: { outcome: 'render-failed', detail } } : { ...raw, unrendered: detail };
    }
    const bytes = Buffer.from('html' in rendering ? rendering.html : '');
    const ms = performance.now() - began;
    conversions.push({ converter: 'chromium', ms, bytesIn: reply.body.length, bytesOut: bytes.length });
    if ('failure' in rendering) return rendering;
    const result = await this.#extractor.extractPacked({ url, contentType: 'text/html; charset=utf-8', bytes });
    conversions.push(result.conversion);
    if (!result.extraction) return result;
    return {
      ...result,
      extraction: afterRendering(result.extraction, extraction, rendering.routeLinks),
      rendered: true,
    };
  }
}
