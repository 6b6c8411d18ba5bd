import { isUtf8 } from 'node:buffer';
import { charsetOf, messageOf, takeFingerprint, textOf, type Utf8Text } from '../../model/index.js';
import { ConversionError, type Converter, maxDocumentBytes, tooLong } from '../converters/converter.js';
import { digest } from '../digest.js';
import type { ExtractSettings } from '../extraction.js';
import { FORMATS } from '../formats.js';
import { failed, type Task, type TaskResult } from './task.js';

/** Encodes both parts as UTF-8 in one transferable buffer. A converter that returns bytes has already done so. */
function packed(text: Utf8Text, markdown: Utf8Text): [Uint8Array, Uint8Array] {
  if (typeof text !== 'string' && typeof markdown !== 'string') return [text, markdown];
  const [first = '', second = ''] = [text, markdown].map((part) => textOf(part).replaceAll('\0', '\ufffd'));
  const bytes = Buffer.allocUnsafeSlow(Buffer.byteLength(first) + Buffer.byteLength(second));
  const end = bytes.write(first);
  bytes.write(second, end);
  return [new Uint8Array(bytes.buffer, 0, end), new Uint8Array(bytes.buffer, end)];
}

export async function convert(task: Task, read: Converter, settings: ExtractSettings): Promise<TaskResult> {
  const started = performance.now();
  try {
    const output = await read(task, settings);
    const { title, description, language, type, author, publishedAt, data, sections } = output.content;
    const [text, markdown] = packed(output.content.text, output.content.markdown);
    if (text.length + markdown.length > maxDocumentBytes(settings)) throw tooLong(settings);
    const contentType = task.mediaType;
    const content = {
      title,
      text,
      markdown,
      description,
      language,
      contentType,
      type,
      author,
      publishedAt,
      data,
      sections,
    };
    const bodyDigest = [text.length, digest(new Uint8Array(text.buffer))];
    const contentHash = digest(
      JSON.stringify([title, description, language, contentType, type, author, publishedAt, data, bodyDigest]),
    );
    return {
      extraction: Object.assign(
        output,
        { content, sourceHash: digest(task.bytes), contentHash },
        takeFingerprint(title, text),
      ),
      conversion: {
        converter: task.format,
        ms: performance.now() - started,
        bytesIn: task.bytes.length,
        bytesOut: text.length,
      },
    };
  } catch (error) {
    const ms = performance.now() - started;
    if (error instanceof ConversionError) return failed(task, error.outcome, error.message, ms);
    // These errors mean that the stack, a string or a buffer reached its limit.
    const outcome =
      error instanceof RangeError && /call stack|string length|allocation/i.test(error.message)
        ? 'conversion-limit'
        : 'corrupt';
    return failed(task, outcome, `the ${task.format} converter stopped: ${messageOf(error).slice(0, 200)}`, ms);
  }
}

/** Adds the encoding to the task's Content-Type wherever the converters' default of UTF-8 could be wrong. */
export async function withCharset(task: Task): Promise<Task> {
  const { format, bytes, contentType } = task;
  const markup = format === 'html' || format === 'xml';
  if (FORMATS[format].binary || (markup && isUtf8(bytes))) return task;
  const charset = await charsetOf(bytes, contentType, markup);
  return { ...task, contentType: `${contentType?.split(';', 1)[0] ?? ''}; charset=${charset}` };
}
