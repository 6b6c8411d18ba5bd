import { z } from 'zod';
import type { Transform } from '../crawl/index.js';
import { type Content, JobError, messageOf, typedFieldsShape, UsageError } from '../model/index.js';

const contentSchema = z.strictObject({
  title: z.string(),
  text: z.string(),
  markdown: z.string(),
  description: z.string().nullable(),
  language: z.string().nullable(),
  contentType: z.string(),
  type: z.enum(['article', 'product', 'discussion', 'image', 'other']),
  author: z.string().nullable(),
  publishedAt: z.string().nullable(),
  data: z.strictObject({
    ...typedFieldsShape,
    jsonLd: z.array(z.unknown()).optional(),
    openGraph: z.record(z.string(), z.string()).optional(),
    fields: z.record(z.string(), z.union([z.string(), z.array(z.string())], 'expected a string or strings')).optional(),
  }),
}) satisfies z.ZodType<Content>;

const ADVICE = 'Return the content, with any fields of your own in data.fields, or null to drop it.';

/**
 * A transform that throws or returns nonsense stops the crawl, and its page stays queued. To store the page unchanged could
 * publish what it was there to remove, and to drop it would let one bug empty the index.
 */
export const checkedTransform =
  (transform: Transform): Transform =>
  async (content, url) => {
    let returned: unknown;
    try {
      returned = await transform(content, url);
    } catch (cause) {
      throw new JobError('failed', `transform threw on ${url}, which stays queued: ${messageOf(cause)}`, { cause });
    }
    if (returned === null) return null;
    const refuse = (problem: string): never => {
      throw new UsageError(`transform returned no usable content for ${url} (${problem}). ${ADVICE}`, 'transform');
    };
    const { data, error } = contentSchema.safeParse(returned);
    if (error) return refuse(error.issues.map(({ path, message }) => `${path.join('.') || 'it'}: ${message}`)[0] ?? '');
    try {
      // It is stored as JSON, and the transform may go on changing its own objects.
      return { ...data, data: JSON.parse(JSON.stringify(data.data)) };
    } catch (cause) {
      return refuse(`data.jsonLd: ${messageOf(cause)}`);
    }
  };
