const MILLISECONDS: [RegExp, number][] = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];
export const DAY = 86_400_000;

/** Parses "30d", "1h 30m" or a bare number of seconds to milliseconds. */
export function parseDuration(value: string | number): number | undefined {
  const text = String(value).trim().toLowerCase();
  if (/^\d*\.?\d+(e-?\d+)?$/.test(text)) return Number(text) * 1000;
  let total = 0;
  const rest = text.slice(0, 100).replace(/(\d*\.?\d+)\s*([a-z]+)\s*/g, (_, amount: string, unit: string) => {
    total += Number(amount) * (MILLISECONDS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN);
    return '';
  });
  return text && text.length <= 100 && !rest && Number.isFinite(total) ? total : undefined;
}

/** Parses "10MiB", "64kB" or a bare number to bytes. */
export function parseSize(value: string | number): number | undefined {
  const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?)\s*(?:([kmg])(i)?)?b?$/i.exec(String(value).trim()) ?? [];
  if (amount === undefined) return undefined;
  return Math.round(Number(amount) * (binary ? 1024 : 1000) ** ['', 'k', 'm', 'g'].indexOf(prefix.toLowerCase()));
}

export function formatDuration(ms: number): string {
  const scaled = (unit: number, name: string): string => `${Number((ms / unit).toFixed(1))} ${name}`;
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return scaled(1000, 's');
  if (ms < 7_200_000) return scaled(60_000, 'min');
  return ms < 2 * DAY ? scaled(3_600_000, 'hours') : scaled(DAY, 'days');
}

export const counted = (n: number, one: string, many = `${one}s`): string =>
  `${n.toLocaleString('en-US')} ${n === 1 ? one : many}`;
