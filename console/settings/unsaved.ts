import type { Draft } from './draft.js';

export type Edits = Record<string, Draft>;

/** Edits are kept by collection outside the form, so that visiting another screen does not lose them. */
export const unsaved = new Map<string, Edits>();

addEventListener('beforeunload', (event) => {
  if ([...unsaved.values()].some((edits) => Object.keys(edits).length)) event.preventDefault();
});
