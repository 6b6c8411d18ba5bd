import { splitUrl } from '../format.js';
import { addressOf } from '../route.js';
import { Icon } from './icon.js';

export function UrlLink({ collection, url }: { collection: string; url: string }) {
  const { host, rest } = splitUrl(url);
  return (
    <a class="url clip" href={addressOf(collection, 'url', { url })} title={url}>
      <span class="muted">{host}</span>
      {rest}
    </a>
  );
}

/** Links to the page itself. A pushed document's URL may have any scheme, so only http and https become links. */
export const ExternalLink = ({ url }: { url: string }) =>
  /^https?:\/\//.test(url) ? (
    <a class="button" href={url} target="_blank" rel="noreferrer noopener">
      <Icon name="outside" />
      Open page
    </a>
  ) : null;
