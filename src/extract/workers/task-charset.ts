import { isUtf8 } from 'node:buffer';
import { charsetOf } from '../../model/index.js';
import type { Task } from './task.js';

/** The task, with its encoding named in its Content-Type wherever the converters' default of UTF-8 could be wrong. */
export async function withCharset(task: Task): Promise<Task> {
  const { format, bytes, contentType } = task;
  const markup = format === 'html' || format === 'xml';
  if (format === 'pdf' || format === 'docx' || (markup && isUtf8(bytes))) return task;
  const charset = await charsetOf(bytes, contentType, markup);
  return { ...task, contentType: `${contentType?.split(';', 1)[0] ?? ''}; charset=${charset}` };
}
