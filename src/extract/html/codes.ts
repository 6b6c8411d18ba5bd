// The numbers that the kernel and its host agree on. Both compilers read this file, so it holds only constants.

// What the HTML standard says about each element, as bits.
export const VOID = 1;
/** Starts a new line when shown. */
export const BLOCK = 2;
export const CLOSES_P = 4;
/** The standard's "special" category: the end tag of an inline element does not reach past it. */
export const SPECIAL = 8;
/** No end tag but a table's reaches past it. */
export const SCOPE = 16;
/** Holds text and no tags. */
export const RAW = 32;
export const IN_HEAD = 64;
export const HEADING = 128;
export const TABLE_PART = 256;
/** Ends an unclosed svg or math element. */
export const LEAVES_FOREIGN = 512;
/** Its text is not part of what a reader reads. */
export const NOT_CONTENT = 1024;
export const FORMATTING = 2048;
export const PREFORMATTED = 4096;
export const CODE = 8192;
export const STRONG = 16384;
export const EMPHASIS = 32768;
/** Inside svg or math, it holds HTML again. */
export const HOLDS_HTML = 65536;
/** Links, metadata and what is not shown: the elements that are looked for all over a page. */
export const NOTABLE = 131072;
/** Its name alone hints at its part in the page. */
export const HINTED_BY_NAME = 262144;

// What an element's markup suggests about it, as bits.
/** Part of the site around the content: menus, banners, footers, dialogs, advertisements. */
export const BOILERPLATE = 1;
/** Goes with an article without being its text: captions, teasers, buttons. Other kinds of page keep it. */
export const EXTRA = 2;
/** Says who wrote something, or when. */
export const BYLINE = 4;
export const COMMENTS = 8;
export const HIDDEN = 16;
/** Declared to be the content area. */
export const MAIN = 32;
/** Named like a content area. */
export const CONTENT = 64;
/** An article's text. */
export const STORY = 128;
/** A header, footer, menu or aside, which may be the site's or may belong to a part of the content. */
export const FRAME = 256;
/** Added to the hints of what lies in an article, a section, a list item or a quotation. */
export const IN_SECTION = 512;
export const FOOTER = 1024;

/** The elements that the code names. `vocabulary.ts` numbers the other standard ones after them. */
// biome-ignore format: a list of words
export enum Tag {
  a = 1, address, area, article, aside, base, blockquote, body, br, button, caption, col, colgroup, dd, dialog, div, dl,
  dt, figcaption, figure, footer, form, frame, h1, h2, h3, h4, h5, h6, head, header, hr, html, iframe, img, input, label,
  li, link, main, math, menu, meta, nav, noscript, ol, option, p, plaintext, script, search, section, select, svg, table,
  tbody, td, template, textarea, tfoot, th, thead, time, title, tr, ul,
}
/** The tag of a text node. */
export const TEXT = 0;
/** The ids after the standard ones go to the other names that a page uses, such as its custom elements. */
export const TAG_IDS = 1024;

/** At most 31, so that a set of them fits in a number. A capital stands for a hyphen and its letter, and `_` for nothing. */
// biome-ignore format: a list of words
export enum Attribute {
  alt = 1, class_, colspan, content, dataLang, dataLanguage, dataSrc, datetime, hidden, href, hreflang, httpEquiv, id,
  itemprop, itemtype, lang, name, property, rel, role, rowspan, shadowrootmode, src, start, style, type, width,
}

/** Deeper elements become siblings, as in Chromium. Their text and links are kept. */
export const MAX_DEPTH = 512;
/** Links are remembered across pages only if they, and their base, are no longer than this. */
export const MAX_SHARED_LENGTH = 512;
/** Each link repeats its base, so without this a small page could resolve to gigabytes. */
export const MAX_LINK_CHARACTERS = 1 << 24;
