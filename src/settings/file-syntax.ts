import { UsageError } from '../model/index.js';
import { nearestName } from './names.js';

/** One setting as a file writes it. Numbers and booleans are still text, because the schema decides their type. */
export interface WrittenSetting {
  name: string;
  value: unknown;
  line: number;
}

export const errorAt = (path: string, line: number, message: string, field?: string): UsageError =>
  new UsageError(`${path}, line ${line}: ${message}`, field);

/** Reads YAML, and so also JSON. Names nested under a name for which `isGroup` holds are joined with dots. */
export async function yamlSettings(
  text: string,
  path: string,
  isGroup: (name: string) => boolean,
): Promise<WrittenSetting[]> {
  const { isMap, isNode, LineCounter, parseDocument, visit } = await import('yaml');
  const lineCounter = new LineCounter();
  // Pretty errors are off because they quote the line, which may hold a password.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const lineOf = (node: unknown): number => lineAt(isNode(node) ? node.range?.[0] : 0);
  const quote = 'Put a value that starts with * or ! in quotes.';

  const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  if (error) {
    const advice: Record<string, string> = {
      TAG_RESOLVE_FAILED: quote,
      MULTIPLE_DOCS: 'A second YAML document starts here. Keep the settings in one.',
      MULTILINE_IMPLICIT_KEY: 'Expected "name: value", with a plain space after the colon. A comment starts with #.',
      DUPLICATE_KEY: 'This name is given twice. Keep one.',
    };
    throw errorAt(path, lineAt(error.pos[0]), advice[error.code] ?? `${error.message}.`);
  }
  visit(document, {
    Scalar(_, node) {
      // An id selector or a password that starts with # would silently be read as a comment.
      if (node.source === '' && node.value === null && /^\S/.test(node.comment ?? '')) {
        throw errorAt(
          path,
          lineOf(node),
          'Put a value that starts with # in quotes, or a space after the # of a comment.',
        );
      }
      if (typeof node.value === 'number' || typeof node.value === 'boolean') node.value = node.source;
    },
    Alias(_, node) {
      if (!node.resolve(document)) throw errorAt(path, lineOf(node), quote);
    },
  });

  const plain = (node: unknown): unknown => {
    try {
      return isNode(node) ? node.toJS(document) : null;
    } catch (cause) {
      throw errorAt(path, lineOf(node), `${(cause as Error).message}.`);
    }
  };
  const entries = (node: unknown, prefix: string): WrittenSetting[] =>
    (isMap(node) ? node.items : []).flatMap(({ key, value }) => {
      const name = prefix + String(plain(key));
      if (isMap(value) && isGroup(name)) return entries(value, `${name}.`);
      return { name, value: plain(value), line: lineOf(key) };
    });

  if (!isMap(document.contents) && plain(document.contents) !== null) {
    throw errorAt(path, lineOf(document.contents), 'Expected names with values, such as "maxPages: 100".');
  }
  return entries(document.contents, '');
}

/** Reads the `<property>` elements of a nutch-site.xml. */
export async function xmlSettings(text: string, path: string): Promise<WrittenSetting[]> {
  const { Parser } = await import('htmlparser2');
  const properties: { name: string; value: string; line: number }[] = [];
  const open: { tag: string; line: number }[] = [];
  let [line, counted, rooted] = [1, 0, false];
  const lineNow = (): number => {
    for (; counted < parser.startIndex; counted++) if (text[counted] === '\n') line++;
    return line;
  };
  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        if (!open.length && tag !== 'configuration' && tag !== 'nutch-conf') {
          throw errorAt(path, lineNow(), `Expected Nutch's <configuration>, not <${tag}>.`);
        }
        rooted = true;
        if (tag === 'xi:include') throw errorAt(path, lineNow(), 'Includes are not read. Copy their properties here.');
        const meant = open.at(-1)?.tag === 'property' ? nearestName(tag, ['name', 'value']) : undefined;
        if (meant && meant !== tag)
          throw errorAt(path, lineNow(), `A property has no <${tag}>. Did you mean ${meant}?`);
        open.push({ tag, line: lineNow() });
        if (tag === 'property') properties.push({ name: '', value: '', ...attributes, line });
      },
      ontext(piece) {
        const [property, tag] = [properties.at(-1), open.at(-1)?.tag];
        if (tag !== 'name' && tag !== 'value') return;
        if (!property || open.at(-2)?.tag !== 'property') {
          throw errorAt(path, lineNow(), `<${tag}> must be directly within a <property>. Is an end tag missing?`);
        }
        property[tag] += piece;
      },
      onclosetag(tag, implied) {
        const start = open.pop()?.line ?? 1;
        const selfClosing = text.startsWith('/>', parser.endIndex - 1);
        if (implied && !selfClosing) throw errorAt(path, start, `<${tag}> is never closed.`);
        if (tag === 'property' && !properties.at(-1)?.name.trim())
          throw errorAt(path, start, '<property> has no <name>.');
      },
    },
    { xmlMode: true },
  );
  parser.end(text);
  if (!rooted) throw errorAt(path, 1, "Expected Nutch's <configuration>.");

  // One property may quote another as ${name}.
  const values = new Map(properties.map(({ name, value }) => [name.trim(), value.trim()]));
  return properties.map(({ name, value, line }) => ({
    name: name.trim(),
    value: value.trim().replace(/\$\{([\w.]+)\}/g, (whole, other: string) => values.get(other) ?? whole),
    line,
  }));
}
