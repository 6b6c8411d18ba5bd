const ZONE = /\d:\d\d.*?(?:Z|GMT|UTC?|[ECMP][SD]T|[+-]\d\d:?\d\d)\b/i;

/** Like `Date.parse`, but a time without a zone is in UTC, so that every machine reads it alike. */
export const parseTime = (text: string): number =>
  Date.parse(ZONE.test(text) ? text : `${text.replace(/(?<=\d)T(?=\d)/i, ' ')} UTC`);
