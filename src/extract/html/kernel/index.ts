// The kernel holds the loops that touch every character or node of a page. It is AssemblyScript, compiled to
// WebAssembly with no garbage collector and no strings of its own. `../kernel.ts` runs it, and `host.ts` lists the
// functions that it calls.

export { allocate } from './arena';
export { addFolder, forgetBase } from './destinations';
export { listEdges } from './edges';
export { listLinks } from './link-list';
export { findLinks } from './links';
export { registerAttribute, registerTag } from './names';
export { collectStats, countKindsOfDiv } from './node-stats';
export { startPage } from './page';
export { finishRender, renderRoot, startRender } from './renderer';
export { scan } from './scanner';
export { listSections } from './sections';
export { forgetSpans, spansAreFull } from './span-cache';
export { isLiteral, nextSibling, previousSibling } from './tree';
