import { checkName } from '../app/index.js';
import { serveMcp } from '../mcp/index.js';
import type { LocationFlags } from './location.js';
import { checkRanges } from './ranges.js';
import { interruption } from './terminal.js';

export async function mcp({ collection, ...options }: LocationFlags & { allowPrivate?: string[] }): Promise<void> {
  checkName(collection);
  checkRanges(options.allowPrivate);
  if (process.stdin.isTTY) console.error('seine: waiting for an MCP client on standard input. Ctrl-C stops.');
  await serveMcp(options, collection, interruption());
}
