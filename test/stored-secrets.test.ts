import { sql } from 'kysely';
import { secretsFeature } from '../src/app/secrets/stored-secrets.js';
import { Connections } from '../src/db/postgres/connections.js';
import { Connection } from '../src/db/sqlite/connection.js';
import { feedKey } from '../src/replication/feed-key.js';
// Every secret here has "hunter" in it, so one search of a file, a dump, a log or a reply finds any of them.

import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandsOn, runSeine } from './support/command.js';
import { pushed } from './support/enqueue.js';
import { scratchFolder } from './support/scratch-files.js';
import { startServer, TOKEN } from './support/server.js';
import { hasService, servicePath } from './support/services.js';
import { postgresForSuite } from './support/services-postgres.js';
import { html, respond, startSite } from './support/site.js';

const HOOK = '/hooks/hunter1hunter1?key=hunter2';
const LOOPBACK = ['--allow-private', '127.0.0.0/8'];
const OTHER_MACHINE = () => ({ XDG_STATE_HOME: scratchFolder() });

function onSqlite() {
  const data = scratchFolder();
  const folder = join(data, 'default');
  return {
    data,
    flags: [],
    connect: () => new Connection(join(folder, 'collection.sqlite')),
    contents: () =>
      readdirSync(folder)
        .map((file) => readFileSync(join(folder, file), 'latin1'))
        .join(),
  };
}

const dumpOf = (url) => execFileSync(join(dirname(servicePath('postgres')), 'pg_dump'), [url], { encoding: 'utf8' });

function secretCases(placeOf) {
  const serve = ({ data, flags }, env = {}) => startServer({ data, args: [...LOOPBACK, ...flags], env });
  const commands = ({ data, flags }) => commandsOn(['--data', data, ...flags]);

  async function rewrite(place, work) {
    const connection = place.connect();
    await work(connection.db).finally(() => connection.close());
  }

  test('secrets that a caller writes out are used after a restart, and are never stored, logged or returned', async () => {
    const place = await placeOf();
    const site = await startSite({ '/': html('home') });
    const receiver = await startSite({ '*': respond(200) });
    const echo = await startSite({
      '*': (request, response) => response.writeHead(401).end(request.headers.authorization),
    });
    const first = await serve(place);
    await first.collection('default').put({
      seeds: [site.url()],
      delay: 0,
      webhookSecret: 'hunter3',
      roundWebhook: receiver.url('/round?k=hunter4'),
      proxies: [`http://hunter5:@${echo.host}`],
      useProxies: false,
      credentials: [{ host: site.host, token: 'hunter6', headers: { 'x-key': 'hunter7' } }],
      sinks: [
        { kind: 'webhook', url: `http://me:hunter8@${receiver.host}${HOOK}` },
        { kind: 'meilisearch', url: echo.url('/pages'), token: 'hunter9' },
      ],
    });
    const logs = [await first.stop()];

    const server = await serve(place);
    const docs = server.collection('default');
    await docs.put((await docs.get()).settings);
    await docs.post('/start');
    const status = await docs.statusWhen(({ sinks }) => sinks[0].cursor === '1' && sinks[1].error);
    await expect.poll(() => receiver.pages().sort()).toEqual([HOOK, '/round?k=hunter4']);
    expect(receiver.log.find(({ path }) => path === HOOK).headers.authorization).toBe(`Basic ${btoa('me:hunter8')}`);
    expect(site.log.find(({ path }) => path === '/').headers).toMatchObject({
      authorization: 'Bearer hunter6',
      'x-key': 'hunter7',
    });
    const job = await server.call('GET', '/v3/crawl?name=default');
    logs.push(await server.stop('SIGKILL'));
    expect(job.status).toBe(200);
    const shown = await commands(place).text('status');
    expect(JSON.stringify([status, job.text, logs, shown, place.contents()])).not.toContain('hunter');
  });

  test('secrets that format 2 stored as given are encrypted, and their sink keeps its position', async () => {
    const place = await placeOf();
    const site = await startSite({ '/': html('home') });
    const receiver = await startSite({ '*': respond(200) });
    const seine = commands(place);
    await seine.crawl(site.url(), '--sink', `webhook=${receiver.url('/plain')}`);
    await rewrite(place, async (db) => {
      await sql`UPDATE meta SET value = replace(value, '/plain', ${HOOK}) WHERE name = 'configuration'`.execute(db);
      await sql`UPDATE consumers SET name = replace(name, '/plain', ${HOOK})`.execute(db);
      await secretsFeature.migrations[3](db);
    });
    await seine.crawl();
    expect(place.contents()).not.toContain('hunter');
    expect(receiver.pages()).toEqual(['/plain']);
    site.routes['/'] = html('changed');
    await seine.crawl('--refresh');
    expect(receiver.pages()).toEqual(['/plain', HOOK]);
  });

  test("a follower's key is never stored as given, also after format 2, and it follows after each restart", async () => {
    const place = await placeOf();
    const key = feedKey(TOKEN, 'default');
    const { origin, collection } = await startServer();
    const source = collection('default');
    await source.put();
    await source.post('/start');
    let notes = 0;
    async function expectToFollow(server) {
      await source.post('/enqueue', { synchronization: 'indexed', items: [pushed(`app://${++notes}`, 'text')] });
      await server.collection('default').statusWhen((status) => status['n-documents'] === notes);
      await server.stop('SIGKILL');
      expect(place.contents()).not.toContain(key);
    }
    const first = await serve(place);
    await first.collection('default').put();
    await first.collection('default').post('/rebase', { url: origin, token: TOKEN });
    await expectToFollow(first);
    await expectToFollow(await serve(place));
    await rewrite(place, (db) => db.writeMeta('sourceToken', key));
    await expectToFollow(await serve(place));
    await expectToFollow(await serve(place));

    const elsewhere = { ...place, data: scratchFolder() };
    if (!place.flags.length) cpSync(join(place.data, 'default'), join(elsewhere.data, 'default'), { recursive: true });
    const keyless = (await serve(elsewhere, OTHER_MACHINE())).collection('default');
    const status = await keyless.statusWhen((now) => now['crawl-remote-status'][0].error);
    expect([status['n-documents'], status['crawl-remote-status'][0].error]).toEqual([
      4,
      expect.stringContaining('SEINE_KEY'),
    ]);
  });
}

describe('on SQLite', () => {
  secretCases(onSqlite);

  test('a caller cannot have a stored secret decrypted for another host', async () => {
    const place = onSqlite();
    const site = await startSite();
    const docs = (await startServer({ data: place.data })).collection('default');
    await docs.put({ credentials: [{ host: 'a.example', token: 'hunter1' }] });
    expect(statSync(join(place.data, '.key')).mode & 0o777).toBe(0o600);
    const [token] = /\$\{SEALED_\w+\}/.exec(place.contents());
    expect((await docs.call('PUT', '', { credentials: [{ host: site.host, token }] })).status).toBe(400);
  });
});

describe.skipIf(!hasService('postgres'))('on PostgreSQL', () => {
  const postgres = postgresForSuite();
  secretCases(async () => {
    const url = await postgres.createDatabase();
    return {
      data: scratchFolder(),
      flags: ['--database', url],
      connect: () => new Connections(url, 'seine_default'),
      contents: () => dumpOf(url),
    };
  });

  test('a copy holds no secret, and a machine without its key can read it but not crawl it', async () => {
    const [url, data] = [await postgres.createDatabase(), scratchFolder()];
    const site = await startSite({ '/': html('home') });
    const receiver = await startSite({ '*': respond(200) });
    await commandsOn(['--data', data]).crawl(site.url(), '--sink', `webhook=${receiver.url(HOOK)}`);
    const shared = { ...OTHER_MACHINE(), SEINE_KEY: 'a key that every worker is given' };
    expect(await runSeine(['copy', '--data', data, '--database', url], { env: shared })).toMatchObject({ code: 0 });
    expect(dumpOf(url)).not.toContain('hunter');

    const run = (env, ...args) => runSeine([...args, '--database', url], { env });
    const { sinks } = JSON.parse((await run(OTHER_MACHINE(), 'status', '--json')).stdout);
    expect(sinks).toMatchObject([{ cursor: '1', behind: 0 }]);
    expect(await run(OTHER_MACHINE(), 'crawl')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('SEINE_KEY'),
    });
    site.routes['/'] = html('changed');
    expect(await run(shared, 'crawl', '--refresh')).toMatchObject({ code: 0 });
    expect(receiver.pages()).toEqual([HOOK, HOOK]);
  });
});
