import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Connection } from '../src/db/sqlite/connection.js';
import { readAuditLog } from '../src/enqueue/audit-log.js';
import { commandsOn } from './support/command.js';
import { fates, group, openCollection, pushed } from './support/enqueue.js';

const MINUTE = 60_000;
const part = (id, n, partial = true) => group([pushed(`app://${id}/${n}`, 'text')], { 'enqueue-id': id, partial });

function databaseOf(data) {
  const connection = new Connection(join(data, 'default', 'collection.sqlite'));
  onTestFinished(() => connection.close());
  return connection;
}

/** Moves every stored time of an open group into the past. */
function age(data, ms) {
  const database = databaseOf(data);
  database.query(`UPDATE items SET finishedAt = finishedAt - ? WHERE stage = 'open'`, ms);
  database.query(
    `UPDATE meta SET value = json_set(value, '$.partsSince', (value ->> 'partsSince') - ?) WHERE name = 'state'`,
    ms,
  );
}

test('an open group expires an hour after its last part, with no crawler and across restarts', async () => {
  const { data, send, close } = await openCollection({ auditLog: true }, { running: false });
  await send('enqueued', part('slow', 1), part('lost', 1));
  age(data, 40 * MINUTE);
  await send('enqueued', part('slow', 2));
  await close();
  age(data, 40 * MINUTE);
  expect(await commandsOn(['--data', data]).status()).toMatchObject({ 'n-expired-groups': 1, 'n-awaiting-input': 2 });

  const again = await openCollection({}, { data });
  expect(fates(await again.send('indexed', part('lost', 2, false)))).toEqual([['aborted']]);
  expect(fates(await again.send('indexed', part('slow', 3, false)))).toEqual([['success']]);
  expect(Object.keys(await again.texts()).sort()).toEqual(['app://slow/1', 'app://slow/2', 'app://slow/3']);
});

test('the audit log of a stopped collection shows a group that has expired', async () => {
  const { data, send, collection } = await openCollection({ auditLog: true }, { running: false });
  await send('enqueued', part('lost', 1));
  age(data, 61 * MINUTE);
  expect((await readAuditLog(collection)).entries).toMatchObject([
    { 'enqueue-id': 'lost', siphoned: 'aborted', message: expect.stringContaining('partialTimeout') },
  ]);
});

test('a part that was stored without its time gets a whole wait', async () => {
  const { data, send, collection } = await openCollection({}, { running: false });
  await send('enqueued', part('old', 1));
  databaseOf(data).exec(`UPDATE items SET finishedAt = NULL;
    UPDATE meta SET value = json_remove(value, '$.partsSince') WHERE name = 'state'`);
  expect(await collection.status()).toMatchObject({ 'n-expired-groups': 0, 'n-awaiting-input': 1 });
  age(data, 61 * MINUTE);
  expect(await collection.status()).toMatchObject({ 'n-expired-groups': 1, 'n-awaiting-input': 0 });
});
