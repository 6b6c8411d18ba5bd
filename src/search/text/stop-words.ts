import { fold } from './terms.js';

/**
 * For each language: the words that open a question, other words that say little, and words that say little only in a
 * question. All are indexed, so a phrase or a query of nothing else still finds them.
 */
const LISTS: Record<string, [opening: string, small: string, framing?: string]> = {
  en: [
    'how what when where which who whom whose why can could should would is are was were do does did will',
    'a an the of to in on at by for from with about into and or as be been it its this that these those there i me my we our you your s',
    'use used using get find make need want know learn read see tell explain show mean means meaning work works way possible have has if not t please more some any',
  ],
  de: [
    'wie was wann wo welche welcher welches wer warum wieso wozu kann gibt ist sind',
    'der die das den dem des ein eine einen einem einer und oder in im an am auf zu zum zur von vom mit für bei ich man es mein meine wir',
  ],
  fr: [
    'comment que qu quoi quand où quel quelle quels quelles qui pourquoi est puis peut',
    'le la les l un une des de du d et ou en dans sur à au aux pour par avec ce je j on il mon ma mes se',
  ],
  es: [
    'cómo qué cuándo dónde cuál cuáles quién por puedo puede es',
    'el la los las un una de del y o en a al para con se mi mis yo lo',
  ],
  pt: [
    'como que quando onde qual quais quem por porque posso pode',
    'o a os as um uma de do da dos das e ou em no na para com se eu meu minha',
  ],
  it: [
    'come cosa che quando dove quale quali chi perché posso',
    'il lo la i gli le l un una di del della e o in a al per con si io mio mia',
  ],
  nl: ['hoe wat wanneer waar welke wie waarom kan is zijn', 'de het een van en of in op aan te voor met ik je mijn er'],
  ru: ['как что когда где какой какая какие кто почему зачем можно', 'и или в на с по для из к о у я мне мой это ли'],
  ja: ['', 'の は が を に で と も へ か です ます する には'],
  zh: ['如何 怎么 怎样 什么 为什么', '的 了 是 在 和 吗 呢 我'],
};

export interface StopWords {
  opening: Set<string>;
  small: Set<string>;
  framing: Set<string>;
}

const known = new Map<string, StopWords>();

/** The stop words of these languages together, folded. */
export function stopWordsOf(languages: string[]): StopWords {
  const listed = languages.filter((language) => Object.hasOwn(LISTS, language)).sort();
  const words = (list: number): Set<string> =>
    new Set(listed.flatMap((language) => fold(LISTS[language]![list] ?? '').split(' ')));
  const key = listed.join();
  if (!known.has(key)) known.set(key, { opening: words(0), small: words(1), framing: words(2) });
  return known.get(key)!;
}
