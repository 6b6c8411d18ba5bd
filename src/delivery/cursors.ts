import { type Feed, HOOKS, type Outlet } from '../app/store/store.js';
import type { Transact } from '../catalog/transaction.js';
import type { Sql, Table } from '../db/database.js';

const OUTLETS: Table = {
  name: 'outlets',
  columns: ['name', 'position', 'owner', 'error', 'deliveredAt'],
  key: ['name'],
};
const REJECTIONS: Table = { name: 'rejections', columns: ['outlet', 'id', 'url', 'reason', 'at'] };

const read = async (sql: Sql, name: string): Promise<Outlet> =>
  (await sql.all<Outlet>('SELECT * FROM outlets WHERE name = ?', name))[0] ?? {
    name,
    position: 0,
    owner: null,
    error: null,
    deliveredAt: null,
  };

/** Each outlet has its own position, so a dead one delays only itself and a new one starts from the beginning. */
export const createFeed = (transact: Transact): Feed => ({
  claim: (name, workerId) =>
    transact(async ({ commit: { sql } }) => {
      const outlet = await read(sql, name);
      if (outlet.owner !== null) return outlet;
      outlet.owner = workerId;
      await sql.put(OUTLETS, [outlet]);
      return outlet;
    }),

  advance: (name, workerId, { after, position, error, sent = [], rejected = [] }) =>
    transact(async ({ commit: { sql, now } }) => {
      const outlet = await read(sql, name);
      if (outlet.owner !== workerId) {
        // A worker that stalled may have overwritten what its successor sent since, so all of that is sent again.
        if (after !== undefined && after < outlet.position) await sql.put(OUTLETS, [{ ...outlet, position: after }]);
        return false;
      }
      if (after !== undefined && after !== outlet.position) return false;
      await sql.put(OUTLETS, [{ ...outlet, error, ...(position !== undefined && { position, deliveredAt: now }) }]);
      if (sent.length) await sql.run('DELETE FROM rejections WHERE id IN ? AND outlet = ?', sent, name);
      await sql.put(
        REJECTIONS,
        rejected.map((rejection) => ({ ...rejection, outlet: name, at: now })),
      );
      if (position !== undefined && (HOOKS as readonly string[]).includes(name)) {
        await sql.run('DELETE FROM hooks WHERE outlet = ? AND id <= ?', name, position);
      }
      return true;
    }),
});
