import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { servicePath } from './services.js';
import { freePort, type Service, serverFolder, startService } from './services-process.js';

/** A pool of so many server connections to one database, in transaction mode. All else is PgBouncer's default. */
export async function startPgBouncer(databaseUrl: string, poolSize: number): Promise<Service> {
  const [folder, port] = [serverFolder('pgbouncer'), await freePort()];
  const target = new URL(databaseUrl);
  const url = `postgres://seine@127.0.0.1:${port}${target.pathname}`;
  writeFileSync(join(folder, 'users.txt'), '"seine" ""\n');
  const lines = [
    '[databases]',
    `${target.pathname.slice(1)} = host=127.0.0.1 port=${target.port}`,
    '[pgbouncer]',
    ...['listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir ='],
    ...['auth_type = trust', 'auth_file = users.txt'],
    ...['pool_mode = transaction', `default_pool_size = ${poolSize}`],
  ];
  writeFileSync(join(folder, 'pgbouncer.ini'), `${lines.join('\n')}\n`);
  return startService({
    url,
    folder,
    command: [servicePath('pgbouncer'), 'pgbouncer.ini'],
    stopSignal: 'SIGKILL',
    async ready() {
      const client = new pg.Client(url);
      await client.connect();
      return client.query('SELECT 1').finally(() => client.end());
    },
  });
}
