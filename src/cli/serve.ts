import { once } from 'node:events';
import { startServer } from '../api/index.js';
import { UsageError } from '../model/index.js';
import { loadToken } from '../routing/index.js';
import { checkRanges } from './ranges.js';
import { interruption, write } from './terminal.js';

interface ServeFlags {
  data: string;
  database?: string;
  host: string;
  port: number;
  allowPrivate?: string[];
}

export async function serve(flags: ServeFlags): Promise<void> {
  if (flags.port > 65_535) throw new UsageError('--port: give a number up to 65535, or 0 for any free port.', 'port');
  // To the system, no address means all of them.
  if (!flags.host.trim()) throw new UsageError('--host is empty. Give an address such as 127.0.0.1.', 'host');
  checkRanges(flags.allowPrivate);
  const { token, file, made } = loadToken(flags.data);
  const signal = interruption();
  const server = await startServer({ ...flags, token });
  try {
    await server.resumed;
    // Output that is not a terminal's may be kept as a log, so it gets the token only once, when it is new.
    const link = made || process.stdout.isTTY ? `/?token=${encodeURIComponent(token)}` : '/';
    await write(
      `Seine is serving at ${server.origin}\nConsole: ${server.origin}${link}\nToken: in ${file ?? 'SEINE_TOKEN'}\n`,
    );
    if (!signal.aborted) await once(signal, 'abort');
  } finally {
    await server.close();
  }
}
