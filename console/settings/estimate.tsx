import { useState } from 'preact/hooks';
import type { Status } from '../api/types.js';
import { Card } from '../components/card.js';
import { duration } from '../format.js';

const SECONDS: [RegExp, number][] = [
  [/^(ms|mil)/, 0.001],
  [/^(s|$)/, 1],
  [/^m/, 60],
  [/^h/, 3600],
  [/^d/, 86_400],
  [/^w/, 604_800],
];
const PART = /(\d*\.?\d+)\s*([a-z]*)\s*/g;
/** The estimate uses this number until the crawl has found more than its seed. */
const EXAMPLE_PAGES = 1000;

/** Returns NaN if the text is not a duration. */
function secondsOf(typed: string): number {
  const text = typed.trim().toLowerCase();
  if (text.replace(PART, '')) return Number.NaN;
  const scale = (unit: string): number => SECONDS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN;
  return [...text.matchAll(PART)].reduce((sum, [, amount, unit = '']) => sum + Number(amount) * scale(unit), 0);
}

export function Estimate({ status, delay }: { status: Status; delay: string }) {
  const [typed, setTyped] = useState<string>();
  const pages = typed ?? String(status['n-input'] > 1 ? status['n-input'] : EXAMPLE_PAGES);
  const seconds = secondsOf(delay);
  const total = Math.max(0, Number(pages)) * seconds;
  return (
    <Card title="Estimated crawl time">
      <div class="card-body stack tight">
        {Number.isNaN(total) || !seconds ? (
          <p class="small">
            {seconds === 0
              ? "With no delay, only the site's own speed sets the time."
              : 'Give a delay such as 0.5 or 2s to see an estimate.'}
          </p>
        ) : (
          <div>
            <div class="figure">{duration(total)}</div>
            <p class="muted small">
              of pauses at a delay of {duration(seconds)}, plus the time that the site takes to answer. Hosts are
              crawled side by side.
            </p>
          </div>
        )}
        <label class="labelled">
          Pages on one host
          <input type="number" min={1} value={pages} onInput={({ currentTarget }) => setTyped(currentTarget.value)} />
        </label>
      </div>
    </Card>
  );
}
