// Serves the pages on loopback in a process of its own, and tells the parent when it listens.
import { createServer } from 'node:http';
import { pageOf, pathOf, readManuals } from './pages.mjs';

const [manuals, port] = process.argv.slice(2);
const text = await readManuals(manuals);
const server = createServer((request, response) => {
  const n = Number(/(\d+)\.html$/.exec(request.url)?.[1] ?? 0);
  if (request.url !== pathOf(n)) response.writeHead(404).end();
  else response.writeHead(200, { 'content-type': 'text/html' }).end(pageOf(text, n));
});
server.listen(Number(port), '127.0.0.1', () => process.send('listening'));
process.on('disconnect', () => process.exit());
