import MarkdownIt from 'markdown-it';

/** The page's own tags are not in the Markdown, and whatever looks like one is escaped. */
const parser = new MarkdownIt({ html: false });

/** TeX stands unescaped between dollar signs, so it must not be read as Markdown. Prices such as $5 or $6 do not match. */
const FORMULA = /\$\$[^$`]{1,5000}\$\$|\$(?!\s)[^$`\n]{1,1000}(?<![\s\\])\$(?!\w)/y;

parser.inline.ruler.before('escape', 'formula', (state, silent) => {
  FORMULA.lastIndex = state.pos;
  const [formula] = FORMULA.exec(state.src) ?? [];
  if (!formula || state.pos + formula.length > state.posMax || !/[\\_^]/.test(formula)) return false;
  // Two dollar signs with a link between them are no formula.
  if (/\]\(https?:/.test(formula)) return false;
  if (!silent) state.push('text', '', 0).content = formula;
  state.pos += formula.length;
  return true;
});

/** A URL as the HTML spells it, which escapes more characters than a document does. */
export const asInMarkup = (url: string): string => parser.normalizeLink(url);

export interface Markup {
  html: string;
  images: { url: string; title: string | undefined }[];
  links: string[];
}

/** A document's content as HTML, with the images and links that it holds. */
export function markupOf(markdown: string): Markup {
  const environment = {};
  const blocks = parser.parse(markdown, environment);
  const inline = blocks.flatMap(({ children }) => children ?? []);
  const images = inline
    .filter(({ type }) => type === 'image')
    .map((image) => ({
      url: String(image.attrGet('src')),
      title: parser.renderer.renderInlineAsText(image.children ?? [], parser.options, environment) || undefined,
    }));
  const links = inline.filter(({ type }) => type === 'link_open').map((link) => String(link.attrGet('href')));
  return {
    html: parser.renderer.render(blocks, parser.options, environment).trimEnd(),
    images,
    links: [...new Set(links)],
  };
}
