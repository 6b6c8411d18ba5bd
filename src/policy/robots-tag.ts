import { productToken } from './robots-agent.js';

/** These directives take a value after a colon, so they look like an agent's prefix. */
const VALUED = new Set(['unavailable_after', 'max-snippet', 'max-image-preview', 'max-video-preview']);

/** Reads what X-Robots-Tag headers ask of these agents. An agent's prefix holds until the next prefix in its header. */
export function robotsTag(values: string[], agents: string[]): { noindex: boolean; nofollow: boolean } {
  const ours = new Set([...agents.map(productToken), '*', 'robots']);
  const asked = new Set<string>();
  for (const value of values) {
    let applies = true;
    for (const part of value.toLowerCase().split(/[,;]/)) {
      // A name has no space in it, which tells it from part of a date such as `25 Jun 2030 15:00:00`.
      const [prefix = '', name] = /^([^\s:]+)\s*:/.exec(part.trim()) ?? [];
      if (name && !VALUED.has(name) && !/^\d[\d\-t]*$/.test(name)) applies = ours.has(productToken(name));
      if (!applies) continue;
      const directives = name && !VALUED.has(name) ? part.trim().slice(prefix.length) : part;
      for (const word of directives.replace(/\s+/g, ' ').replace(/ ?: ?/g, ':').split(' ')) asked.add(word);
    }
  }
  const none = asked.has('none');
  return { noindex: none || asked.has('noindex'), nofollow: none || asked.has('nofollow') };
}
