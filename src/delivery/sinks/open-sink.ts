import { type Send, UsageError } from '../../model/index.js';
import type { SinkSettings } from '../../settings/index.js';
import { indexAddress } from './index-address.js';
import { MeilisearchSink } from './meilisearch.js';
import { OpenSearchSink } from './opensearch.js';
import type { Sink } from './sink.js';
import { webhookSink } from './webhook.js';

function indexProblem(settings: SinkSettings): string | undefined {
  const { kind } = settings;
  const { index } = indexAddress(settings);
  const example = `http://127.0.0.1:${kind === 'meilisearch' ? 7700 : 9200}/pages`;
  if (/[?#]/.test(settings.url)) return `its URL has a ? or #. End it with the index name, as in ${example}`;
  if (!index) return `its URL names no index. End it with one, as in ${example}`;
  if (kind === 'meilisearch') {
    if (/^[\w-]{1,400}$/.test(index)) return undefined;
    return 'the index name in its URL is not allowed. Use up to 400 of A-Z, a-z, 0-9, - and _';
  }
  if (index !== index.toLowerCase()) return 'the index name in its URL has capitals. Write it in lower case';
  if (/^[-_+]|[\\/*?"<>|,#: \p{Cc}]/u.test(index)) {
    return 'the index name in its URL is not allowed. Start it with none of - _ +, and use no space or \\ / * ? " < > | , # :';
  }
  return Buffer.byteLength(index) > 255 ? 'the index name in its URL is too long. Use up to 255 bytes' : undefined;
}

function problemOf(settings: SinkSettings): string | undefined {
  const { kind, url, username, password, token, secret } = settings;
  if (secret && kind !== 'webhook') return 'secret only signs webhooks. Give a key as token';
  if (secret?.startsWith('whsec_') && !/^whsec_([\w+/-]{2,}=*|\$\{\w+\})$/.test(secret)) {
    return 'its secret starts with whsec_, so the rest must be base64';
  }
  const hasLogin = username || password || /^https?:\/\/[^/?#]*@/i.test(url);
  if (token && hasLogin) return 'it has both a token and a username or password. Keep one';
  // The variable's value is checked when the sink is opened.
  if (/^\$\{\w+\}$/.test(url)) return undefined;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    return 'its URL is not valid. Start it with http:// or https://';
  return kind === 'webhook' || url.includes('${') ? undefined : indexProblem(settings);
}

/** Why these settings can never work, and the mend. It quotes none of them, as they may hold secrets. */
export function sinkProblem(settings: SinkSettings): string | undefined {
  const problem = problemOf(settings);
  return problem && `The ${settings.kind} sink cannot be used: ${problem}`;
}

/** Takes settings whose secrets are resolved. Nothing is sent until the sink is used. */
export function openSink(settings: SinkSettings, collection: string, send: Send): Sink {
  const problem = sinkProblem(settings);
  if (problem) throw new UsageError(problem, 'sinks');
  if (settings.kind === 'webhook') return webhookSink(settings, collection, send);
  return settings.kind === 'meilisearch' ? new MeilisearchSink(settings, send) : new OpenSearchSink(settings, send);
}
