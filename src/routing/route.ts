import { type OpenAPIHono, type RouteConfig, z } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { UsageError } from '../model/index.js';
import { type Env, readJson } from './body.js';
import { STATUS_OF } from './errors.js';

export type App = OpenAPIHono<Env>;
type Content = NonNullable<NonNullable<RouteConfig['request']>['body']>['content'];

export const COLLECTION = '/api/collections/{name}';

interface Route<Query, Body, Reply> {
  id: string;
  /** By default, the id below a collection's path. */
  path?: string;
  summary: string;
  query?: Query;
  /** A JSON body, checked before the handler runs. `reads` describes one that the handler reads itself. */
  body?: Body;
  reads?: Content;
  reply?: Reply;
  /** Media types that it answers with, besides JSON. */
  texts?: string[];
  /** Further statuses that come with `reply`, and what each means. */
  statuses?: Record<number, string>;
  handle(call: Call<Query, Body>): Promise<NoInfer<z.output<Reply>> | Response>;
}

interface Call<Query, Body> {
  c: Context<Env>;
  /** The collection's name. */
  name: string;
  query: z.output<Query>;
  body: z.output<Body>;
}

function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, part: 'query' | 'body'): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (issue?.code === 'unrecognized_keys') {
    const field = [...issue.path, issue.keys[0]].join('.').slice(0, 100);
    const names = schema instanceof z.ZodObject && !issue.path.length ? Object.keys(schema.shape) : undefined;
    const advice = names ? ` It takes ${names.join(', ') || 'nothing'}.` : '';
    throw new UsageError(`This route's ${part} has no ${JSON.stringify(field)}.${advice}`, field);
  }
  const field = issue?.path.join('.') || part;
  const given = issue?.path.reduce<unknown>((within, key) => Object(within)[key], value);
  throw new UsageError(given === undefined ? `${field} is missing.` : `${field}: ${issue?.message}.`, field);
}

/** An empty parameter, as a form sends for a blank field, is one that was not given. Only an optional list may repeat. */
function parameters(c: Context<Env>, schema: z.ZodObject): Record<string, string | string[] | undefined> {
  const given = Object.entries(c.req.queries()).filter(([, values]) => values.some(Boolean));
  const isList = (name: string): boolean => schema.shape[name]?.def?.innerType instanceof z.ZodArray;
  const [repeated] = given.find(([name, values]) => values.length > 1 && !isList(name)) ?? [];
  if (repeated !== undefined) throw new UsageError(`${repeated} is given more than once. Give it once.`, repeated);
  return Object.fromEntries(given.map(([name, values]) => [name, isList(name) ? values.filter(Boolean) : values[0]]));
}

const NO_QUERY = z.strictObject({});
const NAME = z.object({ name: z.string().describe("The collection's name") });
export const jsonContent = (schema: z.ZodType | undefined): Content =>
  schema ? { 'application/json': { schema } } : {};

const problem = z
  .object({
    error: z.object({
      code: z.enum(Object.keys(STATUS_OF)),
      message: z.string(),
      field: z.string().optional().describe('The setting, parameter or part of the body at fault'),
    }),
  })
  .meta({ id: 'Error' });

/** A number in a query. */
export const wholeNumber = (min: number, max: number) => {
  const error = `expected a whole number from ${min} to ${max}`;
  return z.coerce.number(error).int(error).min(min, error).max(max, error);
};

/** Adds a route and its description. The same schemas check the request, type the reply and make the OpenAPI document. */
export function route<Query extends z.ZodObject, Body extends z.ZodType, Reply extends z.ZodType>(
  app: App,
  method: 'get' | 'put' | 'post' | 'delete',
  { id, summary, query, body, reads, reply, texts = [], statuses = {}, handle, ...rest }: Route<Query, Body, Reply>,
): void {
  const { path = `${COLLECTION}/${id}` } = rest;
  const content = { ...jsonContent(reply), ...Object.fromEntries(texts.map((type) => [type, { schema: z.string() }])) };
  const responses = Object.entries({ 200: summary, ...statuses }).map(([status, description]) => [
    status,
    { description, content },
  ]);
  app.openAPIRegistry.registerPath({
    method,
    path,
    summary,
    operationId: id,
    request: {
      ...(path.startsWith(COLLECTION) && { params: NAME }),
      ...(query && { query }),
      ...((body || reads) && { body: { content: reads ?? jsonContent(body) } }),
    },
    responses: {
      ...Object.fromEntries(responses),
      default: { description: 'An error', content: jsonContent(problem) },
    },
  });
  app.on(method, path.replace('{name}', ':name'), async (c) => {
    const result = await handle({
      c,
      name: c.req.param('name') ?? '',
      query: checked(query ?? NO_QUERY, parameters(c, query ?? NO_QUERY), 'query') as z.output<Query>,
      body: (body && checked(body, await readJson(c), 'body')) as z.output<Body>,
    });
    if (result instanceof Response) return result;
    return c.body(JSON.stringify(result), undefined, { 'content-type': 'application/json' });
  });
}
