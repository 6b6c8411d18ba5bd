import { expect, it, onTestFinished } from 'vitest';
import { Collection } from '../src/app/collection.js';
import { CollectionRegistry } from '../src/app/registry/collection-registry.js';
import { DiffbotJobs } from '../src/diffbot/jobs.js';
import { commandsOn } from './support/command.js';
import { onBothDatabases } from './support/databases.js';
import { until } from './support/server.js';
import { html, respond, startSite } from './support/site.js';

onBothDatabases((newPlace) => {
  /** Each has a connection of its own, as another process would. */
  async function open(options) {
    const collection = await Collection.open(options, true);
    onTestFinished(() => collection.close());
    return collection;
  }

  it('keeps every one of the changes that are made at once', async () => {
    const { options } = await newPlace();
    const changes = [
      { delay: 0 },
      { perHost: 16 },
      { seeds: ['http://127.0.0.1/a/'] },
      { seeds: ['http://127.0.0.1/b/'] },
      {},
    ];
    const writers = [];
    for (const _ of changes) writers.push(await open(options));
    await Promise.all(writers.map((writer, i) => writer.configure(changes[i], 'operator', true)));
    const { input } = await writers[0].configuration();
    expect(input).toMatchObject({ delay: 0, perHost: 16 });
    expect(input.seeds.toSorted()).toEqual(['http://127.0.0.1/a/', 'http://127.0.0.1/b/']);
  });

  it('keeps the seeds that two servers add to one Diffbot job at once', async () => {
    const { options } = await newPlace();
    const collection = await open(options);
    await collection.configure({ seeds: ['http://127.0.0.1/a/'] }, 'api');
    const registries = [new CollectionRegistry(options), new CollectionRegistry(options)];
    for (const registry of registries) {
      onTestFinished(() => registry.close());
      await registry.get('default');
    }
    const base = { origin: 'http://127.0.0.1', token: '' };
    await Promise.all(
      registries.map((registry, i) =>
        new DiffbotJobs(registry).call(
          'crawl',
          { name: 'default', seeds: `http://127.0.0.1/${i}/`, pause: true },
          base,
        ),
      ),
    );
    expect((await collection.configuration()).settings.seeds).toHaveLength(3);
  });

  it('keeps the flags of a crawl that is started twice at once on a new collection', async () => {
    const held = [];
    const site = await startSite({ '/': (...exchange) => held.push(exchange) });
    const { flags, options } = await newPlace();
    const runs = [0, 1].map(() => commandsOn(flags).start('crawl', site.url(), '--delay', 0, '--per-host', 16));
    await until(() => held.length);
    site.routes['/'] = html('home');
    for (const exchange of held) respond(200, {}, html('home'))(...exchange);
    expect((await Promise.all(runs.map(({ done }) => done))).map(({ code }) => code)).toContain(0);
    expect((await (await open(options)).configuration()).input).toEqual({ delay: 0, perHost: 16, seeds: [site.url()] });
  });
});
