import type { CrawlerStatus } from '../app/index.js';
import type { Explanation } from '../catalog/index.js';
import type { SettingsInput } from '../settings/index.js';

/*
 * These public types are inferred from the settings schema and from internal functions. An alias of one would publish
 * zod's types and the store's along with it. The type of a value, though, is written out in full in the declarations,
 * so each is declared through one. This file is imported only for its types, and never runs.
 */

/** The keys are renamed to themselves, or the compiler would copy each member's annotation with its internal names. */
type WrittenOut<T> = T extends unknown[]
  ? WrittenOut<T[number]>[]
  : T extends object
    ? { [Key in keyof T as `${Key & string}`]: WrittenOut<T[Key]> }
    : T;
declare function writtenOut<T>(): WrittenOut<T>;

const settings = writtenOut<SettingsInput>();
const status = writtenOut<CrawlerStatus>();
const explanation = writtenOut<Explanation>();

/** Settings as they are written, with durations such as `30s` and sizes such as `10MiB`. */
export type PublicSettings = typeof settings;
/** The `crawler-status` node, as `seine status --json` prints it. */
export type PublicStatus = typeof status;
/**
 * Why a URL is or is not indexed, as `seine explain --json` prints it. For a URL never seen, `outcome` is the one that
 * the rules would give it, or null if they allow it. `path` leads from a seed or a sitemap to the URL.
 */
export type PublicExplanation = typeof explanation;
