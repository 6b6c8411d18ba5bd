import { z } from 'zod';
import { setting } from './builders.js';

const text = z.string().trim().min(1).max(200);

export const searchSettings = {
  synonyms: setting(
    z
      .array(z.array(text).min(2, 'expected two or more words or phrases that mean the same').max(20))
      .max(5000)
      .default([]),
    'Groups of words or phrases that find each other, such as [[k8s, kubernetes], [time off, leave]].',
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
};
