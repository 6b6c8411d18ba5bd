import { z } from '@hono/zod-openapi';
import type { Context, MiddlewareHandler } from 'hono';
import type { Collections } from '../crawl/index.js';
import { UsageError } from '../model/index.js';
import {
  type App,
  bearerOf,
  download,
  type Env,
  jsonContent,
  limitBody,
  problemOf,
  RequestError,
  readText,
  STATUS_OF,
  tokenCheck,
} from '../routing/index.js';
import { DATA_ARGUMENTS, JOB_ARGUMENTS, parseArguments } from './arguments.js';
import { jobData } from './data.js';
import { DiffbotJobs } from './jobs.js';
import * as schemas from './schemas.js';

type IsToken = ReturnType<typeof tokenCheck>;

/** Replaces the server's error response, which has been logged by now, with one in Diffbot's shape. */
const diffbotErrors: MiddlewareHandler<Env> = async (c, next) => {
  await next();
  if (!c.error) return;
  const { code, message, field } = problemOf(c.error);
  c.res = c.json({ errorCode: STATUS_OF[code], error: message, field }, STATUS_OF[code]);
};

/** The query and the form together. The token may be in either, which is why these routes check it themselves. */
async function authorised(c: Context<Env>, isToken: IsToken): Promise<URLSearchParams> {
  const body = c.req.method === 'POST' ? (await readText(c)).trim() : '';
  const given = new URLSearchParams(`${new URL(c.req.url).search}&${body}`);
  if (!isToken(bearerOf(c)) && !given.getAll('token').slice(0, 2).some(isToken)) {
    c.header('www-authenticate', 'Bearer');
    throw new RequestError('unauthorized', "Not authorized API token. Give this server's token as token.");
  }
  if (/^[{[]/.test(body) || /^multipart\//i.test(c.req.header('content-type') ?? ''))
    throw new UsageError('The body is not a form. Send application/x-www-form-urlencoded.', 'body');
  return given;
}

/** Diffbot's manual calls the report's first column URL, but its Python client looks for Url. */
async function* withClientHeading(report: AsyncGenerator<string>): AsyncGenerator<string> {
  const heading = await report.next();
  if (!heading.done) yield heading.value.replace('URL', 'Url');
  yield* report;
}

function describe(app: App, path: string, id: string, summary: string, given: z.ZodObject, content: object): void {
  const responses = {
    200: { description: summary, content: { ...content } },
    default: { description: 'An error', content: jsonContent(schemas.failure) },
  };
  const form = { body: { content: { 'application/x-www-form-urlencoded': { schema: given } } } };
  for (const [method, request] of [
    ['get', { query: given }],
    ['post', form],
  ] as const)
    app.openAPIRegistry.registerPath({ method, path, summary, operationId: `${method}-${id}`, request, responses });
}

export function addDiffbotRoutes(app: App, collections: Collections, token: string): void {
  const isToken = tokenCheck(token);
  const jobs = new DiffbotJobs(collections);
  app.use('/v3/*', diffbotErrors);

  for (const type of ['crawl', 'bulk'] as const) {
    const path = `/v3/${type}`;
    const summary = `Create, change, control or read a ${type} job, as Diffbot does`;
    describe(app, path, type, summary, JOB_ARGUMENTS[type], jsonContent(schemas.jobAnswer));
    app.on(['GET', 'POST'], path, limitBody, async (c) => {
      const given = parseArguments(JOB_ARGUMENTS[type], await authorised(c, isToken));
      const { protocol, host } = new URL(c.req.url);
      const origin = `${c.req.header('x-forwarded-proto') === 'https' ? 'https:' : protocol}//${host}`;
      return c.json(await jobs.call(type, given, { origin, token: given.token }));
    });

    const files = { ...jsonContent(schemas.objects), 'text/csv': { schema: z.string() } };
    describe(app, `${path}/data`, `${type}-data`, `Download a ${type} job's data or URL report`, DATA_ARGUMENTS, files);
    app.on(['GET', 'POST'], `${path}/data`, limitBody, async (c) => {
      const { name, format, type, num } = parseArguments(DATA_ARGUMENTS, await authorised(c, isToken));
      if (type && format === 'json') throw new UsageError('The URL report is CSV only. Leave format out.', 'format');
      const pieces = jobData(await collections.get(name), type ?? format ?? 'json', num);
      const isClient = c.req.header('user-agent')?.startsWith('diffbot-python/');
      if (type && isClient) return download(c, `${name}_urls.csv`, withClientHeading(pieces));
      return download(c, type ? `${name}_urls.csv` : `${name}_data.${format ?? 'json'}`, pieces);
    });
  }
  // A client that sends its token in the query must be told that a route is missing, and not that its token is.
  app.all('/v3/*', async (c, next) => (isToken(c.req.query('token')) ? c.notFound() : next()));
}
