import { hintsOfElement, hintsOfToken } from './hints.js';
import type { Tree } from './tree.js';

/** Reads the hints and letter counts that the kernel collects for each node of the body. */
export class NodeStats {
  /** Lists the nodes that have hints, in document order. */
  readonly hinted: number[];
  readonly tree: Tree;
  /** The kernel's numbers start at this index. `kernel/node-stats.ts` describes their layout. */
  private readonly start: number;

  constructor(tree: Tree, unwanted: Uint8Array) {
    const { kernel } = tree;
    kernel.setHost({
      hintsOfToken: (from, to) => hintsOfToken(tree.html.slice(from, to)),
      hintsOfElement: (node, ofClass, ofId) => hintsOfElement(tree, node, ofClass, ofId),
    });
    this.tree = tree;
    this.start = kernel.calls.collectStats(kernel.marks(unwanted)) >> 2;
    this.hinted = [];
    for (let i = 1, count = this.number(tree.size + 1, 0); i <= count; i++)
      this.hinted.push(this.number(tree.size + 1, i));
  }

  hints(node: number): number {
    return this.number(node, 0);
  }

  setHints(node: number, hints: number): void {
    this.tree.kernel.numbers[this.start + node * 3] = hints;
  }

  letters(node: number): number {
    return this.number(this.tree.end(node), 1) - this.number(node, 1);
  }

  linked(node: number): number {
    return this.number(this.tree.end(node), 2) - this.number(node, 2);
  }

  isLastIn(node: number, ancestor: number): boolean {
    return this.number(this.tree.end(node), 1) === this.number(this.tree.end(ancestor), 1);
  }

  unlinked(node: number): number {
    return this.letters(node) - this.linked(node);
  }

  private number(node: number, field: number): number {
    return this.tree.kernel.numbers[this.start + node * 3 + field] ?? 0;
  }
}
