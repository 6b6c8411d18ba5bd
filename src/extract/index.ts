export { Extractor } from './extractor.js';
export { selectorProblem } from './html/selectors.js';
export { wantsType } from './media-type.js';
export { fileLimit, fileTooLarge, sizeProblem } from './size-limits.js';
export { usualThreads } from './thread-start.js';
