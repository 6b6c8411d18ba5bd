import { z } from 'zod';
import { headerText, setting, urlValue } from './builders.js';

const text = z.string().trim().min(1).max(200);

const embeddings = z
  .strictObject({
    url: urlValue(/^https?:\/\//i, 'http://127.0.0.1:11434/v1').optional(),
    model: text.refine((name) => !name.includes('${'), 'expected a name that is written out').optional(),
    token: headerText().optional(),
    /** Some models are trained to see these before a query and before a passage. */
    queryPrefix: z.string().max(500).optional(),
    passagePrefix: z.string().max(500).optional(),
  })
  .refine((given) => !Object.keys(given).length || (given.url && given.model), 'expected both a url and a model');

export const searchSettings = {
  synonyms: setting(
    z
      .array(z.array(text).min(2, 'expected two or more words or phrases that mean the same').max(20))
      .max(5000)
      .default([]),
    'Groups of words or phrases that find each other, such as k8s and kubernetes.',
  ),
  boosts: setting(
    z
      .array(z.strictObject({ pattern: z.string().min(1), factor: z.number().positive().max(1000) }))
      .max(100)
      .default([]),
    "A page's score is multiplied by the factor of the first pattern that its URL matches. Below 1 lowers it.",
  ),
  pins: setting(
    z
      .array(z.strictObject({ query: text, urls: z.array(z.url()).min(1).max(20) }))
      .max(5000)
      .default([]),
    'Pages that come first, in this order, for a query.',
  ),
  embeddings: setting(
    embeddings.default({}),
    'The url and model of an OpenAI-compatible embeddings endpoint, and its token if it needs one. Passages and queries are sent there, and search then goes by meaning as well as words.',
    'secret',
  ),
};
