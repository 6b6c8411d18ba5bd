import { z } from 'zod';

const text = z.string().optional();
const texts = z.array(z.string()).optional();

/** The members of `TypedFields`, for the schemas that check or describe a document's `data`. */
export const typedFieldsShape = {
  image: text,
  breadcrumbs: texts,
  article: z.object({ section: text, publisher: text, keywords: texts, modifiedAt: text }).optional(),
  product: z
    .object({ name: text, price: z.number().optional(), currency: text, sku: text, brand: text, availability: text })
    .optional(),
  event: z.object({ name: text, startsAt: text, endsAt: text, location: text }).optional(),
  faq: z.array(z.object({ question: z.string(), answer: z.string() })).optional(),
  posts: z.array(z.object({ text: z.string(), author: text, publishedAt: text })).optional(),
};
