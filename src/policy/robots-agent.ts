import type { Settings } from '../settings/index.js';

/** Agents are compared by this token, so `FooBot/2.1` is `foobot`. Digits are kept for real names such as MJ12bot. */
export const productToken = (agent: string): string =>
  /^(?:[\w-]+|\*(?!\S))/.exec(agent.trim())?.[0].toLowerCase() ?? agent.trim().toLowerCase();

export const robotsAgents = (settings: Pick<Settings, 'robotsAgents' | 'agentName'>): string[] =>
  settings.robotsAgents.length ? settings.robotsAgents : [settings.agentName];
