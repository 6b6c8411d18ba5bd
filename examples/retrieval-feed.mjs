// Keeps a retrieval index in step with a site. Each run looks at the site again, and appends to FILE, as JSON Lines,
// the passages that the index must add, replace or remove. Replace `send` with calls to your own index.
//
//   node retrieval-feed.mjs https://docs.example.com/ feed.jsonl
import { appendFile } from 'node:fs/promises';
import { openCollection } from 'seine-crawler';

const [site, file] = process.argv.slice(2);
if (!site || !file) {
  console.error('Usage: node retrieval-feed.mjs URL FILE');
  process.exit(2);
}

/**
 * Seine moves on only once this has returned, so nothing is missed if the index is down or the program is killed.
 * @param {import('seine-crawler').PassageChange[]} changes
 */
const send = async (changes) => {
  const operations = changes.map((change) =>
    change.type === 'upsert' ? { op: 'put', ...change.passage } : { op: 'remove', id: change.id },
  );
  await appendFile(file, operations.map((operation) => `${JSON.stringify(operation)}\n`).join(''), { flush: true });
};

const collection = await openCollection({ collection: 'retrieval' });
try {
  // An interrupted round is finished before another begins.
  const refresh = (await collection.status()).complete === 'complete';
  const status = await collection.crawl(site, { refresh, passageSinks: { retrieval: send } });
  console.log(`${status['n-documents']} pages are in the index`);
} finally {
  await collection.close();
}
