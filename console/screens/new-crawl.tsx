import { useState } from 'preact/hooks';
import { ApiError, asApiError } from '../api/http.js';
import { control, listCollections, putSettings } from '../api/routes.js';
import { Button } from '../components/button.js';
import { Notice } from '../components/notice.js';
import { runWithToast } from '../components/toasts.js';
import { addressOf, go } from '../route.js';

const SCOPES = { prefix: 'In this folder', host: 'On this host', domain: 'In this domain' };

const focusOnce = (field: HTMLInputElement | null): void => field?.focus();

/** Names a collection after the site's host. The URL is not validated here, because the server does that. */
function nameFor(url: string, taken: string[]): string {
  const host = /^\W*(?:https?:\/\/)?(?:[^/]*@)?(?:www\.)?([a-z\d][\w.-]{0,39})/i.exec(url)?.[1];
  const stem = host?.toLowerCase().replace(/\.+$/, '') ?? 'site';
  let name = stem;
  for (let n = 2; taken.includes(name); n++) name = `${stem}-${n}`;
  return name;
}

async function startCrawl(form: FormData): Promise<void> {
  const typed = (field: string): string => String(form.get(field)).trim();
  // Saving under a name that is taken would change that collection. Some file systems ignore case.
  const taken = (await listCollections()).map(({ name }) => name.toLowerCase());
  if (taken.includes(typed('name').toLowerCase()))
    throw new ApiError(409, `There is a collection "${typed('name')}" already. Choose another name.`, 'collection');
  const name = typed('name') || nameFor(typed('url'), taken);
  const limit = typed('limit');
  await putSettings(name, {
    seeds: [typed('url')],
    ...(typed('scope') !== 'prefix' && { scope: typed('scope') }),
    ...(limit && { maxPages: Number(limit) }),
  });
  await runWithToast(() => control(name, 'start').then(() => undefined));
  go(addressOf(name, 'overview'));
}

export function NewCrawl({ first = false }: { first?: boolean }) {
  const [starting, setStarting] = useState(false);
  const [error, setError] = useState<ApiError>();
  return (
    <form
      class="stack welcome"
      onSubmit={(event) => {
        event.preventDefault();
        if (starting) return;
        setStarting(true);
        setError(undefined);
        startCrawl(new FormData(event.currentTarget)).catch((failure: unknown) => {
          setError(asApiError(failure));
          setStarting(false);
        });
      }}
    >
      <div>
        <h1>{first ? 'Crawl your first site' : 'Crawl a site'}</h1>
        <p class="muted">
          Paste an address. Seine follows its links, indexes what it finds, and keeps the index true as the site
          changes.
        </p>
      </div>
      <div class="stack">
        <div class="large joined">
          <input
            name="url"
            required
            data-main
            ref={focusOnce}
            aria-label="URL to start from"
            aria-invalid={error?.field?.startsWith('seeds')}
            placeholder="https://docs.example.com/"
            inputMode="url"
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
          />
          <Button icon="play" type="submit" variant="primary">
            {starting ? 'Starting…' : 'Start crawl'}
          </Button>
        </div>
        {error && <Notice tone="bad">{error.message}</Notice>}
        <details>
          <summary>Options</summary>
          <div class="options">
            <label class="labelled">
              Collection name
              <input
                name="name"
                placeholder="The site's host"
                autocomplete="off"
                aria-invalid={error?.field === 'collection'}
              />
            </label>
            <label class="labelled">
              Follow links
              <select name="scope">
                {Object.entries(SCOPES).map(([scope, label]) => (
                  <option key={scope} value={scope}>
                    {label}
                  </option>
                ))}
              </select>
            </label>
            <label class="labelled">
              Most pages
              <input name="limit" type="number" min={1} placeholder="No limit" />
            </label>
          </div>
        </details>
      </div>
      <ul class="promises">
        <li>
          <strong>Polite by default</strong>It obeys robots.txt, and asks a host for one page at a time.
        </li>
        <li>
          <strong>Safe to stop</strong>Stop whenever you like. It carries on from where it was.
        </li>
        <li>
          <strong>Every URL explained</strong>See why any page is in the index, or why it is not.
        </li>
      </ul>
    </form>
  );
}
