// Finds what an element's markup suggests about its role in the page. `codes.ts` explains the bits.
import {
  Attribute,
  BOILERPLATE,
  BYLINE,
  CODE_LINES,
  COMMENTS,
  CONTENT,
  CONTENTS,
  EXTRA,
  FOOTER,
  FRAME,
  HEADING,
  HIDDEN,
  MAIN,
  STORY,
  SUPERSCRIPT,
  Tag,
  TOOL,
} from './codes.js';
import { canBeOpened, titlesPanel } from './disclosure.js';
import type { Tree } from './tree.js';
import { traitsOf } from './vocabulary.js';

const words = (list: string) => new RegExp(`(?:^|-)(?:${list.trim().split(/\s+/).join('|')})(?:$|-)`);

const NAMES: [number, RegExp][] = [
  [
    BOILERPLATE,
    words(`(?:top|main|sub|site|side|global)?nav(?:bar|igation|header|footer|box|links?)? (?:top|main|sub|mega)menu
      (?:top|main|sub|mega|site|side|mobile|dropdown)-menu menubar [a-z]{0,12}sidebar (?:site|global|page)-?footer
      (?:site|global)-?header masthead breadcrumbs? cookies?-(?:banner|bar|notice|law|popup) cookie-?consent gdpr
      skip-?(?:link|to|nav)s? headerlink hash-link copy-?(?:button|btn) pagination pager toolbar topbar modal popup ads?
      adverts? advertis(?:ement|ing) adsbygoogle dfp sharing sharedaddy share-(?:buttons?|bar|links|tools) newsletter`),
  ],
  [
    EXTRA,
    words(`share[a-z]* social[a-z]* related[a-z]* recommend[a-z]* popular trending promos? sponsor(?:ed)? subscri(?:be|ption)
      sign-?up login captions? credits? bio meta(?:data)? tags menu footer header teasers? gallery slideshow carousel read-?more
      more-(?:stories|news|links|from) widget banner copyright disclaimer rail aside cta print rating pull-?quote sr-only
      screen-reader-text visually-?hidden tooltip`),
  ],
  [BYLINE, words('byline authors? user-?name dateline date timestamp')],
  [COMMENTS, words('comments? commentlist respond replies')],
  [STORY, words('(?:article|entry|post|story|news|blog)-?(?:body|content|text) body-?(?:text|copy)')],
  [
    TOOL,
    words(`secedit edit-?(?:section|link|button|this-page|page|on-github) doc-info page-id$ printfooter
      last-?(?:mod|modified|updated?) (?:page|site|user)tools`),
  ],
  [CONTENTS, words('toc table-?of-?contents')],
  [SUPERSCRIPT, /^sup(?:er(?:script)?)?$/],
  [CODE_LINES, /^(?:fragment|code-mirror-code|cm-content)$/],
  [FRAME, /^(?:header|footer|menu)$/],
  [FOOTER, /footer$/],
  [CONTENT, /^(?:main|(?:main|page)-?content|content)$/],
];

/** Most names have no hints, which one search shows sooner than one for each kind. */
const ANY_NAME = new RegExp(NAMES.map(([, { source }]) => source).join('|'));

/** Such a class names a state or a topic, so it says nothing about its element's role. */
const INCIDENTAL = /^(?:tag|category|topic|format|language|highlight|module|(?:[a-z]+-){0,4}(?:has|with|no|is|not))-/;
const HIDING_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;
const RAISING_STYLE = /vertical-align\s*:\s*super/i;

/** A token is one class or id. */
export function hintsOfToken(token: string): number {
  const plain = token
    .replace(/([a-z])([A-Z])/g, '$1-$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-');
  if (!ANY_NAME.test(plain) || INCIDENTAL.test(plain)) return 0;
  return NAMES.reduce((all, [bit, pattern]) => (pattern.test(plain) ? all | bit : all), 0);
}

function hintsOfRole(role: string): number {
  if (role === 'main') return MAIN;
  return /^(?:navigation|banner|contentinfo|complementary|search|(?:alert)?dialog|menu|menubar|toolbar)$/.test(role)
    ? BOILERPLATE
    : 0;
}

function hintsOfProperty(property: string): number {
  if (property === 'articleBody') return STORY;
  if (property === 'comment') return COMMENTS;
  return /^(?:author|date)/.test(property) ? BYLINE : 0;
}

function hintsOfStyle(style: string): number {
  if (HIDING_STYLE.test(style)) return HIDDEN;
  return RAISING_STYLE.test(style) ? SUPERSCRIPT : 0;
}

function hintsOfTag(tag: number): number {
  if (tag === Tag.main) return MAIN;
  if (tag === Tag.nav || tag === Tag.dialog || tag === Tag.search) return BOILERPLATE;
  if (tag === Tag.footer) return FRAME | EXTRA | FOOTER;
  if (tag === Tag.header || tag === Tag.aside) return FRAME | EXTRA;
  return tag === Tag.figcaption || tag === Tag.form || tag === Tag.button || tag === Tag.label ? EXTRA : 0;
}

export function hintsOfElement(tree: Tree, node: number, ofClass: number, ofId: number): number {
  let hints = ofClass | hintsOfTag(tree.tag(node));
  // In a manual, an id is often made from the element's own words, and a section about menus is not a menu.
  if (!(ofId & (BOILERPLATE | FRAME | TOOL) && isNamedForHeading(tree, node))) hints |= ofId;
  for (let index = tree.from(node), to = tree.to(node); index < to; index++) {
    const id = tree.attributeId(index);
    if (id === Attribute.role) hints |= hintsOfRole(tree.value(index));
    else if (id === Attribute.itemprop) hints |= hintsOfProperty(tree.value(index));
    else if (id === Attribute.hidden && tree.value(index) !== 'until-found') hints |= HIDDEN;
    else if (id === Attribute.style) hints |= hintsOfStyle(tree.value(index));
  }
  const tag = tree.tag(node);
  // Bootstrap's tabs are named like a menu.
  if (hints & BOILERPLATE && tree.brief(node, Attribute.role) === 'tablist') hints &= ~BOILERPLATE;
  if ((tag === Tag.button || tag === Tag.label) && titlesPanel(tree, node)) return hints & ~EXTRA;
  // A formula's source is hidden where a picture of it is shown.
  const holdsFormula = tree.end(node) > node + 1 && tree.tag(node + 1) === Tag.math;
  return hints & HIDDEN && (holdsFormula || canBeOpened(tree, node)) ? hints & ~HIDDEN : hints;
}

function isNamedForHeading(tree: Tree, node: number): boolean {
  const id = tree.attribute(node, Attribute.id) ?? '';
  const word = /[a-z]*$/i.exec(id.slice(-30))?.[0].toLowerCase() ?? '';
  for (let inner = node + 1, end = Math.min(tree.end(node), node + 8); inner < end; inner++) {
    if (traitsOf(tree.tag(inner)) & HEADING) return tree.line(inner, 20).toLowerCase().includes(word);
  }
  return false;
}
