// Puts a network's latency between a client and a PostgreSQL server on this machine.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Each round trip through the returned URL takes at least `milliseconds` longer. `onSend` sees what clients send. */
export async function delayingProxy(database, milliseconds, onSend = () => {}) {
  const url = new URL(database);
  const [port, host] = [Number(url.port || 5432), url.hostname];
  const sockets = new Set();
  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect({ port, host, noDelay: true });
    client.on('data', onSend).pipe(server);
    // The whole delay is on the way back, which needs half as many timers. Timers of one length fire in order.
    server.on('data', (chunk) => setTimeout(() => client.write(chunk), milliseconds));
    server.on('close', () => setTimeout(() => client.destroy(), milliseconds));
    client.on('close', () => server.destroy());
    for (const socket of [client, server]) sockets.add(socket.on('error', () => {}));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  url.host = `127.0.0.1:${proxy.address().port}`;
  return {
    url: url.href,
    close() {
      proxy.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
