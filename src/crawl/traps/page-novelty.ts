import { hashText, mix, textOf, type UrlRecord, type Visit } from '../../model/index.js';
import { type Family, featuresOf, type Novelty, noveltyOf, SeenFeatures } from '../../policy/index.js';
import type { FamilyRow } from './family-table.js';

/**
 * All collections of this process share it. It is not stored, because forgetting only makes a page seem new, and the
 * decisions that it led to are stored with the families and the URLs.
 */
const seen = new SeenFeatures();
const MAX_TEMPLATE_FEATURES = 200;
/** Stands for the barren page that a family's template was taken from. */
const NO_PAGE = -1;
/** With more parameters than this, a new title is taken for a new combination of filters. */
const MAX_TITLED_PARAMETERS = 2;

export const saltOf = (collectionId: string, host: string, { peers }: Family): number =>
  hashText(`${collectionId} ${host} ${peers}`);

/** Whether a page is the first of its family to link to this one. */
export const isFirstLink = (salt: number, from: UrlRecord, to: UrlRecord): boolean =>
  seen.isNew(mix(salt ^ to.id), from.id);

/** What a page says that its peers have not. If that is nothing, its features become the template of `own`. */
export function pageNovelty(
  record: UrlRecord,
  { traits, page }: Visit,
  family: Family,
  own: FamilyRow,
  salt: number,
  digest: number,
): Novelty {
  // Nearly every real page has a paragraph of its own, which spares reading its text.
  // Under a token, the first URL of a page must be read all the same, or its second would seem new.
  if (!family.hasToken && traits?.paragraphs.filter((paragraph) => seen.isNew(mix(paragraph ^ salt), record.id)).length)
    return 'content';
  // The text of a page that gets no document does not reach the store.
  if (!page) return seen.isNew(mix(digest ^ salt), record.id) ? 'content' : 'nothing';
  for (const feature of JSON.parse(own.template) as number[]) seen.isNew(feature, NO_PAGE);
  const { title, markdown, language } = page.content;
  const titled = family.parameterCount <= MAX_TITLED_PARAMETERS;
  const features = featuresOf({ url: record.url, title, markdown: textOf(markdown), language }, salt, titled);
  const novelty = noveltyOf(features, record.id, seen);
  if (novelty !== 'content' && own.barren % 16 === 15)
    own.template = JSON.stringify(features.words.slice(0, MAX_TEMPLATE_FEATURES));
  return novelty;
}
