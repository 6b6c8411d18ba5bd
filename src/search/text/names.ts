const NUMBER = /^(?:(?:Chapter|Appendix|Part|Section) )?(?:[A-Z]|[IVX]+|\d+)(?:(?:\.\d+)+\.?|\.)\s+(?=\S)/;
const ADDITION = /\(|\s(?:[-–—|·»→]|::)\s/;

/**
 * The name in a heading or a title is what remains without its number, and without what follows in parentheses or after
 * a dash. So "9.7. Patterns", "gather(*aws)" and "Pricing | Example" are each named by one word. Returns its offsets.
 */
export function nameIn(heading: string): [start: number, end: number] {
  const start = NUMBER.exec(heading)?.[0].length ?? 0;
  const addition = heading.slice(start + 1).search(ADDITION);
  return [start, addition < 0 ? heading.length : start + 1 + addition];
}

/** Some titles start with the site's name. The page's first heading then shows which part names the page. */
export function nameInTitle(title: string, firstHeading = ''): [start: number, end: number] {
  const start = firstHeading ? title.indexOf(firstHeading) : -1;
  const isLaterPart = start > 0 && /[-–—|·»:]\s+$/.test(title.slice(0, start));
  return isLaterPart ? [start, start + firstHeading.length] : nameIn(title);
}
