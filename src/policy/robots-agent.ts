import type { Settings } from '../settings/index.js';

/** The name by which an agent is compared: `FooBot/2.1` is `foobot`. Digits count, as real names such as MJ12bot have them. */
export const productToken = (agent: string): string =>
  /^(?:[\w-]+|\*(?!\S))/.exec(agent.trim())?.[0].toLowerCase() ?? agent.trim().toLowerCase();

export const robotsAgents = (settings: Pick<Settings, 'robotsAgents' | 'agentName'>): string[] =>
  settings.robotsAgents.length ? settings.robotsAgents : [settings.agentName];
