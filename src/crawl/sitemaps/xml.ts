import { Parser } from 'htmlparser2';
import { MAX_LOCATION, type SitemapEntries, type SitemapReader } from './entries.js';

const MAX_DEPTH = 64;
const MAX_TRANSLATIONS = 200;
/** The parser holds an unfinished tag, comment or CDATA section in memory. */
const MAX_TOKEN = 4 * 1024 * 1024;

interface Dialect {
  entries: string[];
  /** These children of an entry may give its URL and its date, best first. */
  locations: string[];
  dates: string[];
}

const SITEMAP: Dialect = { entries: ['url', 'sitemap'], locations: ['loc'], dates: ['lastmod'] };
const RSS: Dialect = { entries: ['item'], locations: ['link', 'guid'], dates: ['updated', 'pubdate', 'date'] };
const ATOM: Dialect = { entries: ['entry'], locations: ['link'], dates: ['updated', 'modified', 'published'] };
const BY_ROOT = new Map([
  ['urlset', SITEMAP],
  ['sitemapindex', SITEMAP],
  ['rss', RSS],
  ['rdf', RSS],
  ['feed', ATOM],
]);
/** PHP prints its warnings in these tags, ahead of the sitemap that it goes on to write. */
const PHP_WARNING_TAGS = new Set(['br', 'b']);

const prefixOf = (name: string): string => name.slice(0, name.indexOf(':') + 1);
const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Reads sitemaps, indexes and feeds. Namespace URIs are often wrong, so only names and nesting count. */
export function xmlReader(entries: SitemapEntries): SitemapReader {
  let dialect: Dialect | undefined;
  let depth = 0;
  let entry: { name: string; depth: number; values: Map<string, string>; translations: string[] } | undefined;
  let field: string | undefined;
  let text = '';
  let written = 0;

  function openField(name: string, attributes: Record<string, string>, { locations, dates }: Dialect): void {
    const local = localName(name);
    if (!entry || entry.values.has(local)) return;
    const { hreflang, href } = attributes;
    if (dialect === SITEMAP && local === 'link' && hreflang && href && entry.translations.length < MAX_TRANSLATIONS)
      entry.translations.push(href);
    if (dates.includes(local)) field = local;
    // An extension's `image:loc` or `atom:link` is not the page, even where it is a direct child of the entry.
    if (!locations.includes(local) || prefixOf(name) !== prefixOf(entry.name)) return;
    if (attributes.href === undefined) field = attributes.ispermalink === 'false' ? undefined : local;
    else if ((attributes.rel ?? 'alternate') === 'alternate') entry.values.set(local, attributes.href);
  }

  const parser = new Parser(
    {
      onopentag(name, attributes) {
        if (++depth > MAX_DEPTH)
          entries.stop(`the sitemap was read only up to where it nests ${MAX_DEPTH} elements deep`);
        if (entries.stopped) return parser.pause();
        if (!dialect) {
          dialect = BY_ROOT.get(localName(name));
          if (dialect) entries.recognised = true;
          else if (!PHP_WARNING_TAGS.has(name)) entries.stop();
        } else if (!entry) {
          if (dialect.entries.includes(localName(name))) entry = { name, depth, values: new Map(), translations: [] };
          text = '';
        } else if (depth === entry.depth + 1) {
          openField(name, attributes, dialect);
          text = '';
        }
      },
      ontext(more) {
        if (entry && text.length <= MAX_LOCATION) text += text ? more : more.trimStart();
      },
      onclosetag() {
        depth--;
        if (!entry || !dialect) return;
        const { name, values } = entry;
        if (depth === entry.depth) {
          if (field && text && (field !== 'guid' || /^https?:/i.test(text))) values.set(field, text);
          field = undefined;
          text = '';
        } else if (depth < entry.depth) {
          const best = (names: string[]) => names.map((each) => values.get(each)).find(Boolean) ?? '';
          // Some generators write the URL straight into the entry.
          const bare = values.size === 0 && /^https?:/i.test(text) ? text : '';
          entries.add(best(dialect.locations) || bare, best(dialect.dates), localName(name) === 'sitemap');
          for (const href of entry.translations) if (href !== values.get('loc')) entries.addTranslation(href);
          entry = undefined;
        }
      },
    },
    { xmlMode: true, lowerCaseTags: true, lowerCaseAttributeNames: true },
  );

  return {
    write(more) {
      parser.write(more);
      written += more.length;
      if (written - parser.endIndex > MAX_TOKEN)
        entries.stop('the sitemap was read only up to a tag or section of over 4 MB');
    },
    // The parser is never ended, because it would close the open elements and half a URL would pass for a whole one.
    end() {
      if (dialect && depth > 0) entries.stop('the sitemap ends before its closing tag');
    },
  };
}
