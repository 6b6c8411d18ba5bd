import { createHash } from 'node:crypto';
import type { Content, Document } from '../../src/model/document.js';

/** The content of an English page that says nothing about itself, apart from its title and text. */
export const plainDetails = (): Omit<Content, 'title' | 'text' | 'markdown'> => ({
  description: null,
  language: 'en',
  contentType: 'text/html',
  type: 'other',
  author: null,
  publishedAt: null,
  data: {},
});

export const sampleDocument = (url: string, changes: Partial<Document> = {}): Document => ({
  id: createHash('sha256').update(url).digest('hex').slice(0, 24),
  url,
  title: 'Title',
  text: 'Text',
  markdown: '# Text',
  ...plainDetails(),
  fetchedAt: '2024-01-02T00:00:00.000Z',
  changedAt: '2024-01-01T00:00:00.000Z',
  ...changes,
});
