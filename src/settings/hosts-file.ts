import { domainToASCII } from 'node:url';
import { UsageError } from '../model/index.js';
import { readTextFile } from './text-file.js';

/** Reads host names as lower-case ASCII. A bad line is an error, because skipping it would let that host be crawled. */
export async function readHostsFile(path: string): Promise<string[]> {
  const hosts = new Set<string>();
  const lines = (await readTextFile(path, 'file of excluded hosts')).split('\n');
  for (const [index, line] of lines.entries()) {
    const text = line.replace(/#.*/, '').trim();
    if (!text) continue;
    const name = text.replace(/^(https?:\/\/)?\*?\.?|\.?\/?$/gi, '');
    const host = /[/\\?]/.test(name) ? '' : domainToASCII(name);
    if (!/^(\[.*\]|[\w-]+(\.[\w-]+)*)$/.test(host)) {
      throw new UsageError(
        `${path}, line ${index + 1}: ${JSON.stringify(text.slice(0, 80))} is not a host name. Write one a line, such as example.com, with no port or path.`,
        'excludedHostsFile',
      );
    }
    hosts.add(host);
  }
  return [...hosts];
}
