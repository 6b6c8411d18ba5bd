import type { Visit } from '../../model/index.js';

/** What a job's last reply, or the lack of one, amounts to. */
export type Reading = Pick<Visit, 'outcome' | 'detail'> & Partial<Visit>;
