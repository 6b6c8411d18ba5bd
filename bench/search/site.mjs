// Serves the pages on loopback in a process of its own, and tells the parent when it listens.
import { pageServer, readManuals } from './pages.mjs';

const [manuals, port] = process.argv.slice(2);
const server = pageServer(await readManuals(manuals));
server.listen(Number(port), '127.0.0.1', () => process.send('listening'));
process.on('disconnect', () => process.exit());
