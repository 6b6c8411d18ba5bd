// The manuals of the judged set, as Debian 12 installs them. Each one's index was written by its authors, and says which
// place answers a term. Weights are tuned on some manuals, and the others show whether that carries over.
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { parseHTML } from 'linkedom';

const DOC = '/usr/share/doc';
const select = (root, file, selector) => [
  ...parseHTML(readFileSync(join(root, file), 'utf8')).document.querySelectorAll(selector),
];
const entry = (term, link, file = '') => [
  term.replace(/\s+/g, ' ').trim(),
  new URL(link.getAttribute('href'), `http://manual/${file}`).href.slice(14),
];
const plainLinks = (root, file, selector) =>
  select(root, file, selector).map((link) => entry(link.textContent, link, file));

/** Sphinx writes "gather() (in module asyncio)", which people ask for as "asyncio gather". */
const sphinx = (file) => (root) =>
  select(root, file, '.indextable > tr > td > ul > li > a:first-child').map((link) => {
    const [, name, place = ''] = /^(.*?)(?:\(\))?(?: \((.*)\))?$/s.exec(link.textContent);
    const owner = /^(?:in module|class in) (\S+)|^(\S+) (?:class |static )?(?:method|attribute|property)/.exec(place);
    return entry(owner ? `${(owner[1] ?? owner[2]).split('.').at(-1)} ${name}` : name, link);
  });

export const MANUALS = {
  postgresql: {
    debian: 'postgresql-doc-15',
    root: `${DOC}/postgresql-doc-15/html`,
    indexPages: /bookindex/,
    entries: (root) =>
      select(root, 'bookindex.html', 'dt[id] > a.indexterm').map((link) =>
        entry(link.parentNode.firstChild.textContent.replace(/(?: \w+ parameter)?, $/, ''), link),
      ),
  },
  python: {
    debian: 'python3.11-doc',
    root: `${DOC}/python3.11/html`,
    indexPages: /genindex|py-modindex|_sources/,
    entries: sphinx('genindex-all.html'),
  },
  sqlite: {
    debian: 'sqlite3-doc',
    root: `${DOC}/sqlite3`,
    indexPages: /keyword_index|crossref|doc_pagelink|sitemap|doclist|requirements/,
    entries: (root) => plainLinks(root, 'keyword_index.html', 'ul.lessindent li > a'),
  },
  octave: {
    debian: 'octave-doc',
    root: `${DOC}/octave/octave.html`,
    indexPages: /-Index\.html/,
    entries: (root) =>
      ['Concept-Index.html', 'Function-Index.html'].flatMap((file) =>
        plainLinks(root, file, 'td > a[href*="#index-"]'),
      ),
  },
  django: {
    isHeldOut: true,
    debian: 'python-django-doc',
    root: `${DOC}/python-django-doc/html`,
    indexPages: /genindex|py-modindex|_sources|_modules/,
    entries: sphinx('genindex.html'),
  },
  apache: {
    isHeldOut: true,
    debian: 'apache2-doc',
    root: `${DOC}/apache2-doc/manual/en`,
    indexPages: /directives|quickreference|overrides/,
    entries: (root) => plainLinks(root, 'mod/directives.html', '#directive-list li > a'),
  },
  jdk: {
    isHeldOut: true,
    debian: 'openjdk-17-doc',
    root: `${DOC}/openjdk-17-doc/api`,
    indexPages: /index-files|-index\.html/,
    entries: (root) =>
      readdirSync(join(root, 'index-files')).flatMap((name) =>
        select(root, `index-files/${name}`, 'dt > a:is(.member-name-link, .type-name-link)').map((link) => {
          const [term, place] = entry(link.textContent.replace(/\(.*/s, ''), link, 'index-files/');
          const owner = /([^/.]+)\.html#/.exec(place)?.[1];
          return [owner && owner !== term ? `${owner} ${term}` : term, place];
        }),
      ),
  },
};

/** Serves a manual on loopback without its index, which would give the answers away. `edit` may change a page's HTML. */
export function serveManual({ root, indexPages }, edit = undefined) {
  const server = createServer((request, response) => {
    const path = decodeURIComponent(new URL(request.url, 'http://manual').pathname).replace(/\/$/, '/index.html');
    try {
      if (indexPages.test(path) || !path.endsWith('.html')) throw new Error('not a page of the manual');
      const page = readFileSync(join(root, path));
      response.writeHead(200, { 'content-type': 'text/html' }).end(edit ? edit(String(page)) : page);
    } catch {
      response.writeHead(404).end();
    }
  });
  return new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(server)));
}
