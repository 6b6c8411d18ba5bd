import { h } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Button } from '../components/button.js';
import { Card } from '../components/card.js';
import { Notice } from '../components/notice.js';
import { SegmentedControl } from '../components/segmented-control.js';
import { runWithToast } from '../components/toasts.js';

const MODES = ['Inline', 'Ctrl-K'] as const;
const WIDGET = new URL('widget.js', location.href);
const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(WIDGET.hostname);

/** The console runs the very file that a site would, so the preview cannot differ from it. */
function loadWidget(): void {
  if ([...document.scripts].some(({ src }) => src === WIDGET.href)) return;
  document.head.append(Object.assign(document.createElement('script'), { src: WIDGET.href }));
}

interface Props {
  collection: string;
  searchKey: string;
  suspended: boolean;
}

export function Preview({ collection, searchKey, suspended }: Props) {
  const [mode, setMode] = useState<(typeof MODES)[number]>('Inline');
  const code = useRef<HTMLPreElement>(null);
  useEffect(loadWidget, []);
  const attributes = { collection, 'search-key': searchKey, ...(mode === 'Ctrl-K' && { mode: 'dialog' }) };
  const written = Object.entries(attributes).map(([name, value]) => `${name}="${value}"`);
  const snippet = `<script src="${WIDGET.href}" defer></script>\n<seine-search ${written.join(' ')}></seine-search>`;

  const copy = () =>
    runWithToast(async () => {
      if (code.current) getSelection()?.selectAllChildren(code.current);
      // A browser gives the clipboard only to https and loopback pages.
      if (!navigator.clipboard) return 'The snippet is selected. Copy it with your keyboard.';
      await navigator.clipboard.writeText(snippet);
      return 'The snippet is copied.';
    });

  return (
    <div class="stack">
      <Card
        title="Try it"
        aside={<SegmentedControl label="Kind of box" choices={MODES} chosen={mode} choose={setMode} />}
      >
        <div class="card-body">
          {suspended ? (
            <Notice tone="warn" title="The key is suspended.">
              The collection has credentials that the key was not approved for, so every search with it is refused.
            </Notice>
          ) : (
            h('seine-search', { key: mode, ...attributes })
          )}
        </div>
      </Card>
      <Card title="Paste this into your pages" aside={<Button onClick={copy}>Copy</Button>}>
        <div class="card-body stack tight">
          <pre class="paste" ref={code}>
            {snippet}
          </pre>
          {isLocal && (
            <p class="muted small">
              Only this machine can reach <code>{WIDGET.host}</code>. Put the server's public address in its place.
            </p>
          )}
        </div>
      </Card>
    </div>
  );
}
