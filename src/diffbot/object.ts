import { decodeHTML } from 'entities/decode';
import { documentUri } from '../catalog/index.js';
import { type Document, type DocumentData, docId, type ProductFields, parseWebUrl, urlKey } from '../model/index.js';
import { isRecord } from '../settings/index.js';
import type { Api } from './api.js';
import { asInMarkup, type Markup, markupOf } from './markup.js';
import type { Page } from './pages.js';

/** A product cannot be ordered if it has one of these. */
const UNAVAILABLE = ['OutOfStock', 'SoldOut', 'Discontinued'];

const httpDate = (iso: string | null | undefined): string | undefined =>
  !iso || Number.isNaN(Date.parse(iso)) ? undefined : new Date(iso).toUTCString();

const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length ? list : undefined);

export const languageOf = ({ language }: Document): string | undefined => language?.split('-')[0];

/** A page may give anything as its currency, and only a code of three letters can be formatted. */
function priceOf(amount: number, currency: string | undefined) {
  const style = /^[A-Z]{3}$/.test(currency ?? '')
    ? ({ style: 'currency', currency } as const)
    : { minimumFractionDigits: 2 };
  const format = new Intl.NumberFormat('en-US', { ...style, maximumFractionDigits: 6 });
  const symbol = format.formatToParts(amount).find(({ type }) => type === 'currency')?.value;
  return { amount, symbol, text: format.format(amount).replaceAll('\u00a0', ' ') };
}

function productFields({ name, price, currency, sku, brand, availability }: ProductFields = {}) {
  const details = price === undefined ? undefined : priceOf(price, currency);
  return {
    ...(name && { title: name }),
    offerPrice: details?.text,
    offerPriceDetails: details,
    productId: sku,
    sku,
    brand,
    availability: availability === undefined ? undefined : !UNAVAILABLE.includes(availability),
  };
}

const discussionFields = ({ posts }: DocumentData) => ({
  numPosts: posts?.length,
  posts: posts?.map(({ text, author, publishedAt }, id) => ({
    type: 'post',
    id,
    text,
    author,
    date: httpDate(publishedAt),
  })),
});

/** The main image comes first. If the page names none, it is the first one of the content. */
function imagesOf({ image }: DocumentData, { images }: Markup) {
  const titles = new Map<string, string | undefined>(image ? [[image, undefined]] : []);
  for (const { url: written, title } of images) {
    const url = image && written === asInMarkup(image) ? image : written;
    titles.set(url, titles.get(url) ?? title);
  }
  return [...titles].map(([url, title], i) => ({ url, title, ...(i === 0 && { primary: true }) }));
}

/** The keywords that the page gives itself, with how often its text has each. */
function tagsOf({ data, text }: Document, most: number) {
  const labels = [...new Set(data.article?.keywords)].slice(0, most);
  const lower = labels.length ? text.toLowerCase() : '';
  return labels.map((label) => {
    const literal = label.toLowerCase().replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
    return {
      label,
      count: lower.match(new RegExp(`(?<![\\p{L}\\p{N}])${literal}(?![\\p{L}\\p{N}])`, 'gu'))?.length ?? 0,
    };
  });
}

/** The names and links of all the list items in some JSON-LD. */
function* listItems(value: unknown): Generator<[name: string, link: unknown]> {
  if (typeof value !== 'object' || value === null) return;
  if (isRecord(value) && value.item) {
    const item = isRecord(value.item) ? value.item : { url: value.item };
    const name = value.name ?? item.name;
    if (typeof name === 'string') yield [decodeHTML(name).replace(/\s+/g, ' ').trim(), item['@id'] ?? item.url];
  }
  for (const inner of Object.values(value)) yield* listItems(inner);
}

/** Only the names are typed fields, so their links are looked up in the JSON-LD. */
function breadcrumbOf({ data, url }: Document) {
  if (!data.breadcrumbs) return;
  const links = new Map([...listItems(data.jsonLd)].reverse());
  return data.breadcrumbs.map((name) => {
    const link = links.get(name);
    return { name, link: typeof link === 'string' ? parseWebUrl(link, url)?.href : undefined };
  });
}

/** A parameter without a value is true, as at Diffbot. */
const queryOf = (url: string) =>
  Object.fromEntries([...new URL(url).searchParams].map(([name, value]) => [name, value || true]));

/** The type that an API gives a page, or nothing if its mode leaves the page out. */
export function typeOf({ type }: Document, { name, mode, fallback }: Api): Document['type'] | undefined {
  if (name !== 'analyze') return name;
  const found = type === 'other' ? (fallback ?? type) : type;
  return !mode || mode === 'auto' || mode === 'llm' || mode === found ? found : undefined;
}

/** A page by Diffbot's names, and then those that only Seine has. A field with no value is undefined. */
export function objectOf({ document, pageUrl, resolvedUrl }: Page, api: Api, job: string) {
  const { data, fetchedAt } = document;
  const type = typeOf(document, api);
  const markup = markupOf(document.markdown);
  return {
    type,
    title: document.title,
    pageUrl,
    resolvedPageUrl: resolvedUrl === pageUrl ? undefined : resolvedUrl,
    text: document.text,
    html: markup.html,
    content: api.mode === 'llm' ? document.markdown : undefined,
    author: document.author ?? undefined,
    date: httpDate(document.publishedAt),
    siteName: data.openGraph?.site_name ?? data.openGraph?.['og:site_name'] ?? data.article?.publisher,
    humanLanguage: languageOf(document),
    images: unlessEmpty(imagesOf(data, markup)),
    tags: unlessEmpty(tagsOf(document, api.maxTags ?? 10)),
    breadcrumb: breadcrumbOf(document),
    ...(type === 'product' && productFields(data.product)),
    ...(type === 'discussion' && discussionFields(data)),
    ...(api.fields.includes('links') && { links: markup.links }),
    ...(api.fields.includes('meta') && { meta: { og: data.openGraph ?? {} } }),
    ...(api.fields.includes('querystring') && { querystring: queryOf(pageUrl) }),
    diffbotUri: documentUri(job, document.id),
    docId: document.id,
    parentUrlDocId: docId(urlKey(pageUrl)),
    lastCrawlTimeUTC: Math.floor(Date.parse(fetchedAt) / 1000),
    timestamp: httpDate(fetchedAt),
    duplicateOf: urlKey(resolvedUrl) === urlKey(document.url) ? undefined : document.url,
    description: document.description ?? undefined,
    contentType: document.contentType,
    markdown: document.markdown,
    data,
  };
}

export type DiffbotObject = ReturnType<typeof objectOf>;
