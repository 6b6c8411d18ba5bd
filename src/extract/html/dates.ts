const ISO =
  /^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)(?:[T ]\s?(\d\d:\d\d(?::\d\d)?)(?:\.\d+)?\s?(Z|[+-]\d\d(?::?\d\d)?)?)?(?!\d)/i;
const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?';
const IN_WORDS = new RegExp(`\\b(?:\\d\\d? ${MONTH}|${MONTH} \\d\\d?),? \\d{4}\\b`, 'i');

/** Returns ISO 8601 in UTC. A date without a zone is taken as UTC, so that every machine gives the same result. */
export function isoDate(written: string): string | undefined {
  const text = written.trim().slice(0, 100);
  const [, year, month, day, time = '00:00', zone = 'Z'] = ISO.exec(text) ?? [];
  if (year && new Date(`${year}-${month}-${day}`).getUTCDate() !== Number(day)) return undefined;
  let date: Date;
  if (year) date = new Date(`${year}-${month}-${day}T${time}${zone.length === 3 ? `${zone}:00` : zone}`);
  else {
    const words = IN_WORDS.exec(text)?.[0];
    if (!words) return undefined;
    date = new Date(/:\d\d\s?(?:GMT|UTC|[+-]\d{4})$/.test(text) ? text : `${words} UTC`);
  }
  // Some systems write year 1 to mean "no date".
  return date.getUTCFullYear() > 1000 ? date.toISOString() : undefined;
}

/** Finds a day in a line that is written for readers. Dates such as 03/04/2025 are left alone, since countries differ on them. */
export function dateInText(text: string): string | undefined {
  if (!/(?:19|20)\d\d/.test(text)) return undefined;
  const [, year, month = '', day = ''] = /\b(\d{4})[-/年]\s?(\d\d?)[-/月]\s?(\d\d?)(?![\dT])/.exec(text) ?? [];
  if (year) return isoDate(`${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`);
  const words = IN_WORDS.exec(text.replace(/(?<=\d)(?:st|nd|rd|th)\b(?: of)?/g, ''))?.[0];
  return words && isoDate(words);
}
