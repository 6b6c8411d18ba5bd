import {
  Attribute,
  BLOCK,
  CLOSES_P,
  CODE,
  EMPHASIS,
  FORMATTING,
  HEADING,
  HINTED_BY_NAME,
  HOLDS_HTML,
  IN_HEAD,
  LEAVES_FOREIGN,
  NOT_CONTENT,
  NOTABLE,
  PREFORMATTED,
  RAW,
  SCOPE,
  SPECIAL,
  STRONG,
  TABLE_PART,
  TAG_IDS,
  Tag,
  VOID,
} from './codes.js';

const HEADINGS = 'h1 h2 h3 h4 h5 h6';
const TABLE_PARTS = 'caption colgroup col tbody thead tfoot tr td th';
const CONTAINERS = `${HEADINGS} address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption
  figure footer form header hgroup hr li listing main menu nav ol p plaintext pre search section summary table ul xmp`;

const ELEMENTS: [number, string][] = [
  [BLOCK | CLOSES_P | SPECIAL, CONTAINERS],
  [BLOCK | SPECIAL | TABLE_PART, TABLE_PARTS],
  [BLOCK, 'html body legend'],
  [VOID, 'area base basefont bgsound br col embed frame hr image img input keygen link meta param source track wbr'],
  [SPECIAL, 'button select noscript'],
  [SCOPE | SPECIAL, 'applet body caption html marquee object table td template th'],
  [RAW, 'iframe noembed noframes plaintext script style textarea title xmp'],
  [IN_HEAD, 'base basefont bgsound link meta noframes noscript script style template title'],
  [HEADING, HEADINGS],
  [
    LEAVES_FOREIGN,
    `${HEADINGS} b big blockquote body br center code dd div dl dt em embed head hr i img li listing menu meta nobr ol p
    pre ruby s small span strike strong sub sup table tt u ul var`,
  ],
  [
    NOT_CONTENT | NOTABLE,
    `annotation annotation-xml audio canvas datalist head iframe noembed noframes rp rt rtc script select style svg template
    textarea title video`,
  ],
  [NOTABLE, 'base h1 math meta noscript pre ruby time'],
  [FORMATTING, 'a b big code em font i nobr s small strike strong tt u'],
  [PREFORMATTED, 'listing plaintext pre xmp'],
  [CODE, 'code kbd samp tt'],
  [STRONG, 'b strong'],
  [EMPHASIS, 'em i'],
  [HOLDS_HTML, 'desc foreignobject mi mn mo ms mtext title'],
  [HINTED_BY_NAME, 'aside button dialog figcaption footer form header label main nav search'],
  [0, 'frameset option'],
];

const namesOf = (codes: object): string[] => Object.values(codes).filter((name) => typeof name === 'string');

/** The standard elements' names, by their tags. */
export const TAG_NAMES = ['', ...new Set([...namesOf(Tag), ...ELEMENTS.flatMap(([, names]) => names.split(/\s+/))])];
export const ATTRIBUTE_NAMES = [
  '',
  ...namesOf(Attribute).map((name) => name.replace(/[A-Z]/, '-$&').replace('_', '').toLowerCase()),
];

const traits = new Int32Array(TAG_IDS);
for (const [bits, names] of ELEMENTS) {
  for (const name of names.split(/\s+/)) traits[TAG_NAMES.indexOf(name)] = traitsOf(TAG_NAMES.indexOf(name)) | bits;
}

export function traitsOf(tag: number): number {
  return traits[tag] ?? 0;
}
