import { UsageError } from '../model/index.js';
import { changeKey, readKey, revokeKey, rotateKey } from '../search-box/index.js';
import { commandLine, type LocationFlags, withCollection } from './location.js';
import { number, plain, printJson, table, write } from './terminal.js';

interface KeyFlags extends LocationFlags {
  origin?: string[];
  rateLimit?: number;
  contentIsPublic?: boolean;
  key?: string;
  rotate?: boolean;
  revoke?: boolean;
  json?: boolean;
}

function describe(
  { key, origins, rateLimit, suspended, credentials }: Awaited<ReturnType<typeof readKey>>,
  flags: KeyFlags,
) {
  if (!key)
    return `There is no search key, so nothing is public. Make one with: ${commandLine(flags, 'search-key --origin https://example.com')}\n`;
  const facts = table(
    [
      ['Key', key],
      ['Origins', origins.join(', ')],
      ['Rate limit', `${number(rateLimit)} searches a minute for each visitor`],
    ],
    '',
  );
  if (suspended)
    return `${facts}
The key is suspended, because the collection is or was crawled with credentials (${plain(credentials.join(', '))}).
If anybody may read its pages, run: ${commandLine(flags, 'search-key --content-is-public')}\n`;
  return `${facts}
Paste this into your pages, with the address at which visitors reach seine serve:

  <script src="http://127.0.0.1:7346/widget.js" defer></script>
  <seine-search collection="${flags.collection}" search-key="${key}"></seine-search>\n`;
}

export const searchKey = (flags: KeyFlags): Promise<void> =>
  withCollection(flags, async ({ store }) => {
    const { origin: origins, rateLimit, contentIsPublic, key } = flags;
    const change = { origins, rateLimit, contentIsPublic, key };
    const changes = Object.values(change).some((value) => value !== undefined);
    if (flags.revoke && (changes || flags.rotate)) throw new UsageError('--revoke takes no other change.', 'revoke');
    if (changes) await changeKey(store, change);
    const result = await (flags.revoke ? revokeKey : flags.rotate ? rotateKey : readKey)(store);
    await (flags.json ? printJson(result) : write(describe(result, flags)));
  });
