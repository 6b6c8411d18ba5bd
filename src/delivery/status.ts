import { z } from 'zod';
import { countFields } from '../catalog/index.js';
import type { CrawlState } from '../model/index.js';
import { CUSTOM_SINK, type Settings, sinkNames } from '../settings/index.js';
import type { ConsumerProgress } from './reports.js';
import { HOOKS } from './tables.js';

export function deliveryStatus(consumers: ConsumerProgress[], state: CrawlState, settings: Settings) {
  const custom = consumers.map(({ name }) => name).filter((name) => name.startsWith(CUSTOM_SINK));
  const sinks = [...sinkNames(settings), ...custom].map((name) => {
    const consumer = consumers.find((one) => one.name === name);
    const { position = 0, behind = state.counts.documents, rejected = 0, error = null } = consumer ?? {};
    return { name, cursor: String(position), behind, rejected, error };
  });
  const hooks = consumers.filter(({ name }) => HOOKS.some((hook) => hook === name && settings[hook] !== null));
  return { sinks, hooks: hooks.map(({ name, error }) => ({ name, error })) };
}

export function deliveryStatusFields() {
  const [name, error] = [z.string(), z.string().nullable()];
  return {
    sinks: z.array(z.object({ name, cursor: z.string(), ...countFields('behind', 'rejected'), error })),
    hooks: z.array(z.object({ name, error })),
  };
}
