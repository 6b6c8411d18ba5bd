import { counted, type FileLimit, type Verdict } from '../model/index.js';
import type { Settings } from '../settings/index.js';
import type { Source } from './extraction.js';
import { isFile } from './media-type.js';

type SizeSettings = Pick<Settings, 'maxPageSize' | 'maxFileSize'>;

/** A conversion holds a few copies of its file, and they must fit in the default convertMemoryMb. */
const DEFAULT_FILE_BYTES = 64 * 2 ** 20;

/** An operator who raised maxPageSize to read large files keeps that limit. */
const maxFileBytes = ({ maxFileSize, maxPageSize }: SizeSettings): number =>
  maxFileSize ?? Math.max(DEFAULT_FILE_BYTES, maxPageSize);

export const fileLimit = (url: string, settings: SizeSettings): FileLimit => ({
  maxBytes: maxFileBytes(settings),
  applies: (contentType, bytes) => isFile({ url, contentType, bytes }),
});

export const fileTooLarge = (settings: SizeSettings): Verdict<'too-large'> => ({
  outcome: 'too-large',
  detail: `it is larger than maxFileSize, ${counted(maxFileBytes(settings), 'byte')}`,
});

/** Says why a pushed or local source of `size` bytes is too large, if it is. `start` need hold only its first bytes. */
export function sizeProblem(start: Source, size: number, settings: SizeSettings): string | undefined {
  if (isFile(start)) return size > maxFileBytes(settings) ? fileTooLarge(settings).detail : undefined;
  const { maxPageSize } = settings;
  return size > maxPageSize ? `it is larger than maxPageSize, ${counted(maxPageSize, 'byte')}` : undefined;
}
