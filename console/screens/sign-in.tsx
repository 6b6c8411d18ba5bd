import { useState } from 'preact/hooks';
import { storeToken } from '../api/token.js';
import { Button } from '../components/button.js';
import { Notice } from '../components/notice.js';

/** People paste the whole link, or the whole header, as often as the token. */
const tokenIn = (pasted: string): string =>
  URL.parse(pasted)?.searchParams.get('token') ?? pasted.replace(/^Bearer\s+/i, '');

export function SignIn({ refused }: { refused: boolean }) {
  const [typed, setTyped] = useState('');
  return (
    <form
      class="stack welcome"
      onSubmit={(event) => {
        event.preventDefault();
        storeToken(tokenIn(typed.trim()));
      }}
    >
      <div>
        <h1>Enter the access token</h1>
        <p class="muted">This browser will remember it, and send it only to this server.</p>
      </div>
      {refused && (
        <Notice tone="bad" title="The server refused the token.">
          It may belong to another server, or have been changed.
        </Notice>
      )}
      <div class="large joined">
        <input
          type="password"
          required
          data-main
          aria-label="Access token"
          placeholder="Access token"
          autocomplete="off"
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
        <Button type="submit" variant="primary">
          Open the console
        </Button>
      </div>
      <p class="muted">
        Follow the link that <code>seine serve</code> printed, or paste the token. It is in the file <code>.token</code>{' '}
        in the server's data folder, unless <code>SEINE_TOKEN</code> is set.
      </p>
    </form>
  );
}
