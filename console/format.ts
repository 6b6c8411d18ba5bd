const LOCALE = 'en-US';

export const count = (n: number): string => n.toLocaleString(LOCALE);

export const counted = (n: number, one: string, many = `${one}s`): string => `${count(n)} ${n === 1 ? one : many}`;

export const rounded = (n: number): string => n.toLocaleString(LOCALE, { maximumFractionDigits: n < 100 ? 1 : 0 });

export function bytes(n: number): string {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(n) / 3)));
  return `${rounded(n / 1000 ** power)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

/** Shows the two largest units, as in "4 min 10 s" or "3 d 2 h". */
export function duration(seconds: number): string {
  if (seconds > 0 && seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 10) return `${rounded(seconds)} s`;
  const whole = Math.round(seconds);
  const parts = [
    [Math.floor(whole / 86_400), 'd'],
    [Math.floor(whole / 3600) % 24, 'h'],
    [Math.floor(whole / 60) % 60, 'min'],
    [whole % 60, 's'],
  ] as const;
  const first = parts.findIndex(([n]) => n > 0);
  return parts
    .slice(first, first + 2)
    .flatMap(([n, unit]) => (n ? `${count(n)} ${unit}` : []))
    .join(' ');
}

export const clock = (time: number | string): string => new Date(time).toLocaleTimeString(LOCALE, { hourCycle: 'h23' });

/** Uses the browser's time zone, and shows the year only if it is not the current year. */
export function dateTime(time: number | string): string {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return `${date.toLocaleDateString(LOCALE, { year, month: 'short', day: 'numeric' })}, ${clock(time)}`;
}

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** A URL that is not http or https has no host, so all of it is `rest`. */
export function splitUrl(url: string): { host: string; rest: string } {
  const [, host = '', rest = url] = /^https?:\/\/([^/]*)(.*)$/s.exec(url) ?? [];
  return { host, rest };
}
