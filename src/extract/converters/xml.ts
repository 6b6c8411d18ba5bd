import { Parser } from 'htmlparser2';
import type { ExtractSettings, Source } from '../extraction.js';
import { type ConverterOutput, matchesPagePatterns, plainTextOutput, writtenUrls } from './converter.js';
import { decodeText, literalMarkdown } from './text.js';
import { checkDepth } from './xml-tree.js';

/** Reads the text of XML. An element starts a new line unless it sits in its parent's running text, as `<b>` does. */
export function readXml(source: Source, settings: ExtractSettings): ConverterOutput {
  const decoded = decodeText(source);
  const lines: string[] = [];
  const hasText: boolean[] = [];
  let line = '';
  let title = '';

  function endLine(name?: string): void {
    if (hasText.at(-1)) return;
    const words = line.replace(/\s+/g, ' ').trim();
    if (words) lines.push(words);
    if (name && /(^|:)title$/i.test(name)) title ||= words;
    line = '';
  }

  new Parser(
    {
      onopentagname() {
        checkDepth(hasText.length);
        endLine();
        hasText.push(hasText.at(-1) ?? false);
      },
      ontext(text) {
        line += text;
        if (hasText.length > 0 && text.trim()) hasText[hasText.length - 1] = true;
      },
      onclosetag(name) {
        hasText.pop();
        endLine(name);
      },
      onend: endLine,
    },
    { xmlMode: true },
  ).end(decoded);

  const text = lines.join('\n');
  const markdown = literalMarkdown(lines.join('\n\n'));
  const output = plainTextOutput(source, settings, { title, text, markdown }, writtenUrls(text));
  return { ...output, characters: decoded.length, matchesPagePatterns: matchesPagePatterns(decoded, settings) };
}
