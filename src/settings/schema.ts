import { z } from 'zod';
import { declaredEffectsOf, type SettingEffect } from './groups/builders.js';
import { contentSettings } from './groups/content.js';
import { freshnessSettings } from './groups/freshness.js';
import { identitySettings } from './groups/identity.js';
import { limitSettings } from './groups/limits.js';
import { loggingSettings } from './groups/logging.js';
import { networkSettings } from './groups/network.js';
import { politenessSettings } from './groups/politeness.js';
import { resourcesSettings } from './groups/resources.js';
import { scopeSettings } from './groups/scope.js';
import { searchSettings } from './groups/search.js';
import { serviceSettings } from './groups/service.js';
import { sessionsSettings } from './groups/sessions.js';

export const SETTING_GROUPS = {
  Scope: scopeSettings,
  Limits: limitSettings,
  Politeness: politenessSettings,
  Identity: identitySettings,
  Network: networkSettings,
  Content: contentSettings,
  Search: searchSettings,
  Freshness: freshnessSettings,
  Sessions: sessionsSettings,
  Service: serviceSettings,
  Resources: resourcesSettings,
  Logging: loggingSettings,
};

export const settingsSchema = z.strictObject({
  ...scopeSettings,
  ...limitSettings,
  ...politenessSettings,
  ...identitySettings,
  ...networkSettings,
  ...contentSettings,
  ...searchSettings,
  ...freshnessSettings,
  ...sessionsSettings,
  ...serviceSettings,
  ...resourcesSettings,
  ...loggingSettings,
});

/** Settings are stored as the user wrote them, with no defaults and with durations and secrets unresolved. */
export type SettingsInput = z.input<typeof settingsSchema>;
/** The crawler reads settings with all defaults filled in, durations in milliseconds and sizes in bytes. */
export type Settings = z.output<typeof settingsSchema>;
export type SinkSettings = Settings['sinks'][number];

const NAMES = Object.keys(settingsSchema.shape) as (keyof Settings)[];
const effectsOf = (name: keyof Settings): SettingEffect[] => declaredEffectsOf(settingsSchema.shape[name]);

export const settingsWith = (effect: SettingEffect): (keyof Settings)[] =>
  NAMES.filter((name) => effectsOf(name).includes(effect));

/** Lists the effects of the settings that differ. First settings have no effects, because nothing is stored yet. */
export function effectsOfChange(before: Settings | undefined, after: Settings): SettingEffect[] {
  if (!before) return [];
  const changed = NAMES.filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));
  return [...new Set(changed.flatMap(effectsOf))];
}
