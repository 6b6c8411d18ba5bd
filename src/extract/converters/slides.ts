import { type Flow, flowHtml, headingHtml, type Paragraph, plainText } from './markup.js';

export interface Slide {
  /** Hidden slides are counted too, as the program that shows them does. */
  number: number;
  title: Flow;
  body: Flow;
  notes: Flow;
}

const MAX_STAND_IN_TITLE = 120;

const withText = (flow: Flow): Flow => flow.filter((block) => 'table' in block || plainText(block).trim());

/** Many slides have an ordinary text box where the title would be, so a short first line stands in for one. */
function takeTitle({ number, title }: Slide, body: Flow): Paragraph {
  const runs = withText(title).flatMap((block) => ('runs' in block ? [...block.runs, { text: ' ' }] : []));
  if (runs.length > 0) return { runs };
  const [first] = body;
  if (!first || 'table' in first || first.item || plainText(first).length > MAX_STAND_IN_TITLE) {
    return { runs: [{ text: `Slide ${number}` }] };
  }
  body.shift();
  return first;
}

/** Each slide that has text is a section, with the speaker's notes as a quotation at its end. */
export function slideHtml(slide: Slide): string {
  const [body, notes] = [withText(slide.body), withText(slide.notes)];
  if (withText(slide.title).length + body.length + notes.length === 0) return '';
  const heading = headingHtml(takeTitle(slide, body), 2, `slide=${slide.number}`);
  return heading + flowHtml(body) + (notes.length > 0 ? `<blockquote>${flowHtml(notes)}</blockquote>` : '');
}
