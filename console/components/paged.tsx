import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { useRequest } from '../api/use-request.js';
import { Button } from './button.js';
import { Failure, Loading } from './states.js';

interface Props<Page> {
  /** The page is read again when this changes. Give the component a `key` to start from the first page. */
  version?: unknown;
  /** With this, the page is also read again at an interval. */
  everyMs?: number | undefined;
  read: (after: string | undefined, signal: AbortSignal) => Promise<Page>;
  children: (page: Page) => ComponentChildren;
}

/** Shows a list that the API gives a page at a time. */
export function Paged<Page extends { next: string | null }>({ version, everyMs, read, children }: Props<Page>) {
  const [cursors, setCursors] = useState<string[]>([]);
  const after = cursors.at(-1);
  const { data, error, loading, reload } = useRequest(`${after} ${version}`, (signal) => read(after, signal), everyMs);
  if (error) return <Failure error={error} retry={reload} />;
  if (!data) return <Loading />;
  const { next } = data;
  return (
    <div aria-busy={loading}>
      {children(data)}
      {(after || next) && (
        <div class="pager">
          <span class="muted small">Page {cursors.length + 1}</span>
          <div class="buttons">
            <Button disabled={!after || loading} onClick={() => setCursors(cursors.slice(0, -1))}>
              Previous
            </Button>
            <Button disabled={!next || loading} onClick={() => next && setCursors([...cursors, next])}>
              Next
            </Button>
          </div>
        </div>
      )}
    </div>
  );
}
