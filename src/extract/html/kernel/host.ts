// The kernel leaves to TypeScript whatever is rare, or needs a regular expression or a library. Any of these functions
// may throw, which abandons the page. A `Text` or a list that they return lies in the arena.

/** The host passes a string as its length, followed in memory by its UTF-16 code units. */
@unmanaged
export class Text {
  length: i32 = 0;

  get units(): usize {
    return changetype<usize>(this) + offsetof<Text>();
  }
}

/** Makes the memory at least this large. */
export declare function grow(bytes: f64): void;
/** Called before the text or the Markdown grows to this many code units. */
export declare function allowLength(units: f64): void;

export declare function otherTag(from: i32, to: i32): i32;

export declare function hintsOfToken(from: i32, to: i32): i32;
export declare function hintsOfElement(node: i32, ofClass: i32, ofId: i32): i32;
/** Returns the bits for the words of a `rel`. */
export declare function relationsIn(attribute: i32): i32;

/** Both functions return a `Target`. `resolveAlone` returns 0 if the link could depend on more than its folder. */
export declare function resolve(attribute: i32): usize;
export declare function resolveAlone(from: i32, to: i32): usize;
export declare function fragmentOf(attribute: i32): Text;

export declare function decoded(from: i32, to: i32): Text;
export declare function decodedValue(attribute: i32): Text;
export declare function codeOf(element: i32): Text;
export declare function languageOf(element: i32): Text;
export declare function firstNumberOf(list: i32): i32;
/** Returns the index of the attribute to link to, or -1. */
export declare function sourceOf(image: i32): i32;
export declare function altOf(image: i32): Text;
/** Returns 0 for a layout table, or a list: the caption, the columns, the rows, and each row's element, length and cells. */
export declare function gridOf(table: i32): usize;
/** Tells whether the table only sets line numbers beside code. */
export declare function holdsCode(table: i32): bool;
/** These tell whether a class list, and whether a heading's text, is that of a box such as "Note". */
export declare function namesCallout(from: i32, to: i32): bool;
export declare function labelsCallout(heading: i32): bool;
/** Returns a `Raised`. `before` is the last code unit of the text. */
export declare function markOfRaised(element: i32, before: i32): i32;
/** Returns 0, or a list: the formula's text, its Markdown, and whether it is a block. */
export declare function formulaOf(element: i32, inCell: bool): usize;
/** Returns a list that ends with 0: each formula's text, its Markdown, and its start and end in the source. */
export declare function formulasIn(node: i32, inCell: bool): usize;
/** Parsers of Markdown differ on whether a symbol is punctuation, so with `surely` it is not. */
export declare function isPunctuation(unit: i32, surely: bool): bool;

/** Returns an element's text on one line. */
export declare function lineOf(element: i32): Text;
/** Returns how much is kept of a heading that is too long. */
export declare function shortLength(units: usize, length: i32): i32;
/** Adds an image's file name to a hash. */
export declare function hashImage(image: i32, seed: i32): i32;
export declare function mix(hash: i32): i32;
