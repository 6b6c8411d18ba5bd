import { hash } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { serveEmbeddings } from '../../bench/meaning/endpoint.mjs';
import { Collection } from '../../src/app/collection.js';
import { scratchFolder } from '../support/scratch-files.js';
import { startSite } from '../support/site.js';

const SYNONYMS = { automobile: 'car', physician: 'doctor', vessel: 'boat' };

/** A model that adds up a random vector for each word, and knows a few synonyms. Each `version` is another model. */
export const wordModel =
  (version = '') =>
  (text: string, name = 'words') => {
    const vector = new Array(128).fill(0);
    for (const word of text.toLowerCase().match(/\w+/g) ?? []) {
      const bytes = hash('sha512', `${name}${version} ${SYNONYMS[word] ?? word}`, 'buffer');
      for (let at = 0; at < 128; at++) vector[at] += ((bytes[at >> 1] >> (4 * (at & 1))) & 15) - 7.5;
    }
    return vector;
  };

export async function startEndpoint(embed = wordModel()) {
  const endpoint = await serveEmbeddings(embed);
  onTestFinished(endpoint.stop);
  /** The texts that have been embedded, without the probe. */
  return Object.assign(endpoint, { texts: () => endpoint.embedded.filter((text) => !text.startsWith('A river')) });
}

/** A page with a section for each pair of a heading and a text. */
export const page = (...sections: [string, string][]) =>
  `<!doctype html><html lang="en"><title>Notes</title><main>${sections
    .map(([heading, text]) => `<h2 id="${heading}">${heading}</h2><p>${text}</p>`)
    .join('')}</main>`;

/** A collection of a site's routes, which has not been crawled yet. */
export async function embeddedSite(
  routes,
  { options = { data: scratchFolder() }, settings = {}, embed = wordModel() } = {},
) {
  const [site, endpoint] = [await startSite(routes), await startEndpoint(embed)];
  const collection = await Collection.open(options, true);
  onTestFinished(() => collection.close());
  const embeddings = { url: endpoint.url, model: 'words' };
  const seeds = Object.keys(routes).map((path) => site.url(path));
  await collection.configure({ delay: 0, useProxies: false, seeds, embeddings, ...settings }, 'operator');
  return {
    site,
    endpoint,
    collection,
    embeddings,
    options,
    async crawl(changes = {}, begin = undefined) {
      await collection.configure(changes, 'operator');
      return (await collection.start({ begin })).done;
    },
    /** The links of the best passages, without the origin. */
    links: async (query, more = {}) =>
      (await collection.searchPassages(query, more)).hits.map(({ link }) => link.replace(site.origin, '')),
  };
}
