import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { CollectionRegistry, type RegistryOptions } from '../app/index.js';
import { Crawls } from './crawls.js';
import { createServer } from './tools.js';

/** Serves until the client goes or the signal aborts, and then stops its crawls cleanly. */
export async function serveMcp(
  options: RegistryOptions,
  defaultCollection: string,
  signal: AbortSignal,
): Promise<void> {
  const registry = new CollectionRegistry(options);
  const crawls = new Crawls();
  await new Promise<void>((closed) => {
    // The transport also closes itself on a message that is too large, and `serveStdio` keeps `onclose` for itself.
    class Transport extends StdioServerTransport {
      override close(): Promise<void> {
        return super.close().finally(closed);
      }
    }
    const connection = serveStdio(() => createServer(registry, crawls, defaultCollection), {
      transport: new Transport(),
      onerror: (error) => console.error(`seine: ${error.message}`),
    });
    signal.addEventListener('abort', () => void connection.close());
  });
  crawls.close();
  await registry.close();
}
