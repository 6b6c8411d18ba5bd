import { expect, test } from 'vitest';
import { startEndpoint, wordModel } from '../../test/embedding/stand-in.js';
import { never, send, unavailable } from '../../test/support/sink-cases.js';
import { EmbeddingClient } from './client.js';
import { dot } from './vectors.js';

async function open(fault = undefined, path = '/v1') {
  const endpoint = Object.assign(await startEndpoint(), { fault });
  const url = endpoint.url.replace('/v1', path);
  const client = new EmbeddingClient({ url, model: 'words', token: 'sk-secret', passagePrefix: '' }, send);
  async function embed(texts) {
    const all = [];
    for await (const { results } of client.embed(texts, never)) all.push(...results);
    return all;
  }
  return { endpoint, client, embed };
}

const texts = Array.from({ length: 20 }, (_, n) => `word${n}`);
function expectVectorsOf(wanted, vectors) {
  const cosines = wanted.map((text, at) => dot(wordModel()(text), vectors[at]) / Math.hypot(...wordModel()(text)));
  expect(cosines).toEqual(wanted.map(() => expect.closeTo(1, 5)));
}

test.each(['', '/v1/', '/v1/embeddings'])('the address may end in "%s"', async (path) => {
  expectVectorsOf(texts, await (await open(undefined, path)).embed(texts));
});

test.each([1, 6])('a limit of %i inputs is learnt', async (limit) => {
  const { endpoint, embed } = await open((input) => input.length > limit && [413, {}]);
  expectVectorsOf(texts, await embed(texts));
  endpoint.requests.length = 0;
  await embed(texts);
  expect(endpoint.requests.filter(({ input }) => input.length > limit)).toEqual([]);
});

test.each([
  [400, "This model's maximum context length is 512 tokens"],
  [500, 'input is too large to process. increase the physical batch size'],
])('a text that is too long (%i) is shortened, and the others are not', async (status, message) => {
  const { endpoint, client, embed } = await open(
    (input) => input.some(({ length }) => length > 500) && [status, { message }],
  );
  const vectors = await embed([...texts, 'long '.repeat(10_000)]);
  expectVectorsOf([...texts, endpoint.texts().at(-1)], vectors);
  expect(endpoint.texts().at(-1).length).toBeGreaterThan(300);
  expect(client.batchSize).toBe(31);
});

test.each([
  ['a refusal of everything', [400, { error: 'no model for sk-secret' }], 'no model for ********'],
  ['a wrong token', [401, {}], 'check the credentials'],
  ['a crash', [500, { error: 'oops' }], 'oops'],
  ['too few vectors', [200, { data: [{ embedding: [1] }] }], 'for each input'],
  ['vectors of two sizes', [200, { data: [{ embedding: [1] }, { embedding: [1, 2] }] }], 'for each input'],
  ['one index twice', [200, { data: [0, 0].map((index) => ({ index, embedding: [1] })) }], 'for each input'],
  ['text for numbers', [200, { data: [{ embedding: 'AAAA' }, null] }], 'for each input'],
  ['a web page', [200, '<html>'], 'for each input'],
])('%s blames no text', async (_, reply, message) => {
  const { embed } = await open(() => reply);
  expect((await unavailable(embed(['one']))).message).toContain(message);
});

test('a vector that is not a direction is refused', async () => {
  const { endpoint, embed } = await open();
  endpoint.embed = (text) => ({ zero: [0, 0], nan: [Number.NaN, 1] })[text] ?? [3, 4];
  const refused = { refused: expect.any(String) };
  expect(await embed(['zero', 'nan', 'fine'])).toEqual([refused, refused, Float32Array.of(0.6, 0.8)]);
});
