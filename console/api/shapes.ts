import type { components, operations } from './openapi.js';

/* The console's names for the API's types. `npm run lint` generates openapi.d.ts from the OpenAPI document. */

type Schemas = components['schemas'];
type JsonOf<Message> = Message extends { content: { 'application/json': infer Json } } ? Json : never;

/** What an operation answers, by its id in the OpenAPI document. */
export type Reply<Id extends keyof operations> = JsonOf<operations[Id]['responses'][200]>;
type Body<Id extends keyof operations> = JsonOf<operations[Id]['requestBody']>;

export type Summary = Schemas['Summary'];
export type Settings = Schemas['Collection']['settings'];
export type Status = Schemas['CrawlerStatus'];
export type Incident = Schemas['Incident'];
export type UrlRow = Schemas['Url'];
export type Group = UrlRow['group'];
export type Explanation = Schemas['Explanation'];
export type PageDocument = Schemas['Document'];
export type SearchHit = Schemas['Hit'];
export type Period = Schemas['Period'];
export type StartMode = NonNullable<Body<'start'>['mode']>;
export type UrlAction = Body<'act'>['action'];

/* The document has no schema for the rest, which are parts of the document itself and an event in a stream. */

export type Outcomes = Record<string, { group: Group; label: string }>;

export interface Schema {
  type?: string | string[];
  anyOf?: Schema[];
  enum?: string[];
  format?: string;
  items?: Schema;
  properties?: Record<string, Schema>;
  description?: string;
  default?: unknown;
  readOnly?: boolean;
  'x-group'?: string;
}

/** What the server says of itself. */
export interface ServerDescription {
  outcomes: Outcomes;
  settings: Record<string, Schema>;
}

export interface RecentVisit {
  url: string;
  /** An outcome, or `unchanged`. */
  outcome: string;
}
