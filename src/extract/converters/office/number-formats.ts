import { format, isDateFormat } from 'numfmt';
import { childrenOf, find, type XmlElement } from '../xml-tree.js';

const DATE = 'yyyy-mm-dd';

/** A file names these formats only by number. Those that depend on the reader's country are given as ISO 8601. */
const BUILT_IN: Record<string, string> = {
  1: '0',
  2: '0.00',
  3: '#,##0',
  4: '#,##0.00',
  9: '0%',
  10: '0.00%',
  11: '0.00E+00',
  12: '# ?/?',
  13: '# ??/??',
  15: 'd-mmm-yy',
  16: 'd-mmm',
  17: 'mmm-yy',
  18: 'h:mm AM/PM',
  19: 'h:mm:ss AM/PM',
  20: 'h:mm',
  21: 'h:mm:ss',
  22: `${DATE} hh:mm`,
  32: 'h:mm',
  33: 'h:mm:ss',
  45: 'mm:ss',
  46: '[h]:mm:ss',
  47: 'mm:ss.0',
  48: '##0.0E+0',
  ...Object.fromEntries([5, 6, 37, 38, 41, 42].map((id) => [id, '#,##0'])),
  ...Object.fromEntries([7, 8, 39, 40, 43, 44].map((id) => [id, '#,##0.00'])),
  ...Object.fromEntries([14, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58].map((id) => [id, DATE])),
};

/** Old workbooks from a Mac count days from 1904. */
const DAYS_TO_1904 = 1462;

/** Returns a function that writes a stored number as a cell of a given style shows it. */
export function numberFormatter(styles: XmlElement | undefined, from1904: boolean) {
  const own = new Map(
    childrenOf(find(styles, 'numFmts')).map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]),
  );
  const patterns = childrenOf(find(styles, 'cellXfs')).map(
    ({ attributes: { numFmtId = '0' } }) => own.get(numFmtId) ?? BUILT_IN[numFmtId],
  );
  return (stored: string, style: number): string => {
    const value = Number(stored);
    if (!stored.trim() || !Number.isFinite(value)) return stored;
    // The general format would write a long article number with an exponent.
    const plain = String(Number(value.toPrecision(15)));
    const pattern = patterns[style];
    if (!pattern || /^(general|@)$/i.test(pattern)) return plain;
    try {
      const isDay = from1904 && isDateFormat(pattern) && /[dy]/i.test(pattern);
      const shown = format(pattern, isDay ? value + DAYS_TO_1904 : value);
      return /^#+$/.test(shown) ? plain : shown;
    } catch {
      // Programs accept patterns that the standard does not.
      return plain;
    }
  };
}
