// The kernel and its host share these numbers. Both compilers read this file, so it holds only constants.

// These bits are the traits of an element, most of which come from the HTML standard.
export const VOID = 1;
/** The element starts a new line when shown. */
export const BLOCK = 2;
export const CLOSES_P = 4;
/** The end tag of an inline element does not reach past an element of the standard's "special" category. */
export const SPECIAL = 8;
/** Only a table's end tag reaches past the element. */
export const SCOPE = 16;
/** The element holds text and no tags. */
export const RAW = 32;
export const IN_HEAD = 64;
export const HEADING = 128;
export const TABLE_PART = 256;
/** The element ends an unclosed svg or math element. */
export const LEAVES_FOREIGN = 512;
/** The element's text is not shown as part of the page. */
export const NOT_CONTENT = 1024;
export const FORMATTING = 2048;
export const PREFORMATTED = 4096;
export const CODE = 8192;
export const STRONG = 16384;
export const EMPHASIS = 32768;
/** Inside svg or math, the element holds HTML again. */
export const HOLDS_HTML = 65536;
/** The element is metadata, or may be hidden. The tree lists such elements, so that finding them takes no walk. */
export const NOTABLE = 131072;
/** The element's name alone hints at its role in the page. */
export const HINTED_BY_NAME = 262144;

// These bits are hints, which an element's markup gives about its role in the page.
/** The element belongs to the site around the content, as menus, banners, dialogs and advertisements do. */
export const BOILERPLATE = 1;
/** The element is a caption, teaser or button. Articles drop it, and other kinds of page keep it. */
export const EXTRA = 2;
/** The element says who wrote something, or when. */
export const BYLINE = 4;
export const COMMENTS = 8;
export const HIDDEN = 16;
/** The element is declared to be the content area. */
export const MAIN = 32;
/** The element is named like a content area. */
export const CONTENT = 64;
/** The element holds an article's text. */
export const STORY = 128;
/** The element is a header, footer, menu or aside, which may belong to the site or to the content. */
export const FRAME = 256;
/** The element lies in an article, a section, a list item or a quotation. */
export const IN_SECTION = 512;
export const FOOTER = 1024;
/** The element is an edit link, or a line about the page's file. */
export const TOOL = 2048;
/** The element is named like a table of contents. */
export const CONTENTS = 4096;
/** The element is raised by its style or its class, as word processors write an exponent. */
export const SUPERSCRIPT = 8192;
/** The element is named like code that has a `div` for each line, and no `pre` around them. */
export const CODE_LINES = 16384;

// These bits are the words in a link's `rel` that matter.
export const NOT_FOLLOWED = 1;
export const IN_SEQUENCE = 2;
export const ALTERNATE = 4;
export const CANONICAL = 8;

/** Raised or lowered text follows its word directly, after a space, after `^` or `_`, or after that in brackets. */
export enum Raised {
  joined,
  spaced,
  marked,
  bracketed,
}

/** Only elements that the code names are listed here. `vocabulary.ts` numbers the other standard elements after them. */
// biome-ignore format: a list of words
export enum Tag {
  a = 1, address, annotation, area, article, aside, base, blockquote, body, br, button, caption, code, col, colgroup, dd, dialog, div, dl,
  dt, figcaption, figure, footer, form, frame, h1, h2, h3, h4, h5, h6, head, header, hr, html, iframe, img, input, label,
  li, link, main, math, menu, meta, nav, noscript, ol, option, p, plaintext, pre, ruby, script, search, section, select, sub, sup, svg, table,
  tbody, td, template, textarea, tfoot, th, thead, time, title, tr, ul,
}
export const TEXT = 0;
/** The ids after the standard elements go to the other names that a page uses, such as its custom elements. */
export const TAG_IDS = 1024;

/** At most 31 attributes fit in a bit set. Here a capital stands for a hyphen and a letter, and `_` is ignored. */
// biome-ignore format: a list of words
export enum Attribute {
  alt = 1, class_, colspan, content, dataLang, dataLanguage, dataSrc, datetime, hidden, href, hreflang, httpEquiv, id,
  itemprop, itemtype, lang, name, property, rel, role, rowspan, shadowrootmode, src, start, style, type, width,
}

/** Where an element's name is only a clue, it is sought among so many attributes, and so much of it is read. */
export const BRIEF_ATTRIBUTES = 40;
export const BRIEF_LENGTH = 300;
/** Deeper elements become siblings, as in Chromium. Their text and links are kept. */
export const MAX_DEPTH = 512;
/** Links are remembered across pages only if they, and their base, are no longer than this. */
export const MAX_SHARED_LENGTH = 512;
/** Each link repeats its base, so without this a small page could resolve to gigabytes. */
export const MAX_LINK_CHARACTERS = 1 << 24;
