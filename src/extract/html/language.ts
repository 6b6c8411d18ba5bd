// Guesses a text's language from its script and its commonest words. That takes microseconds, and can answer "unknown".

const COMMON_WORDS: Record<string, string> = {
  en: 'the and of to is that for with are this you it be from which have not was will can',
  de: 'der die und das ist nicht mit von den ein eine zu auf für sich dem werden wird auch sie im',
  fr: 'le la les des et est une dans pour que qui du pas sur avec vous au sont de un ce',
  es: 'el la los las de que y en una por para con del es se su al como más un pero',
  pt: 'os de que não uma para com do da em um dos das é são ao mais você na se por',
  it: 'il di che è per una non con del della sono gli le la un nel più anche si dei alla',
  nl: 'de het een van en is dat niet voor met zijn op te wordt ook aan je naar bij worden',
  sv: 'och att det som är för på med av inte till den har en ett om kan från vi jag',
  da: 'og at det som er for på med af ikke til den har en et om kan fra vi jeg hvad efter blev nogle',
  no: 'og at det som er for på med av ikke til den har en et om kan fra vi jeg å hva etter ble noen',
  fi: 'ja on ei että se oli ovat myös tai kun mutta joka voi sekä kanssa jos niin kuin ole tämä',
  pl: 'się nie na że jest w z do oraz jak przez dla od po są ale tym lub które może',
  cs: 'se na je že v pro jsou jako ale nebo které který také při od být k by jeho už',
  hu: 'az és hogy nem egy is meg van vagy csak már volt mint ez kell még lehet után',
  ro: 'și în de la cu este pentru care nu pe să din sunt mai un sau fost ale',
  tr: 've bir bu için ile olarak daha çok olan gibi en değil ama veya sonra kadar her',
  id: 'yang dan di untuk dengan ini dari tidak dalam pada adalah akan itu atau juga ke dapat',
  vi: 'và của là các có được trong cho không với một những này để người khi',
  ru: 'и в не на что с по это как для из к от или он был его но также если',
  uk: 'і в не на що з та це як для до від або він був його але також якщо є',
  bg: 'и в не на че с за да се е от са това като или ще към които',
  ar: 'في من على إلى أن عن التي هذا مع الذي هذه كان',
  fa: 'در به از که این را با است برای آن یک می',
  hi: 'के में है की और से को का पर यह हैं लिए',
};
/** Japanese comes before Chinese, whose characters it also uses. */
const SCRIPTS: [language: string, letters: RegExp, share: number][] = [
  ['ja', /[\u3041-\u30fa]/g, 0.2],
  ['ko', /[\uac00-\ud7a3]/g, 0.4],
  ['zh', /[\u4e00-\u9fff]/g, 0.4],
  ['el', /[\u0386-\u03ce]/g, 0.5],
  ['he', /[\u05d0-\u05ea]/g, 0.5],
  ['th', /[\u0e01-\u0e4e]/g, 0.5],
];
/** These tags say that the language is undetermined, or that there are several or none. */
const NO_LANGUAGE = /^(?:und|mul|zxx|xx)\b/i;
const SAMPLE_BYTES = 300;
const MIN_DISTINCT_WORDS = 4;
/** A declared language is plainly wrong only if the text has this many times more of another's words. */
const OVERRULING = 4;

const languagesByWord = new Map<string, string[]>();
for (const [language, words] of Object.entries(COMMON_WORDS)) {
  for (const word of words.split(' ')) languagesByWord.set(word, [...(languagesByWord.get(word) ?? []), language]);
}
const COMMON_WORD = new RegExp(`(?<= )(?:${[...languagesByWord.keys()].join('|')})(?= )`, 'g');

/** Three parts of the text are read, so that one quotation cannot overrule what the page declares. */
function* samplesOf(text: Uint8Array): Generator<string> {
  const bytes = Buffer.from(text.buffer, text.byteOffset, text.length);
  const length = Math.min(SAMPLE_BYTES, Math.ceil(bytes.length / 3));
  for (let third = 0; third < 3; third++) {
    const start = Math.ceil(bytes.length / 3) * third;
    yield bytes.toString('utf8', start, start + length);
  }
}

const scriptOf = (text: string): string | undefined =>
  text.length > 20 && /[\u0386-\u0e4e\u3041-\ud7a3]/.test(text)
    ? SCRIPTS.find(([, letters, share]) => (text.match(letters)?.length ?? 0) > text.length * share)?.[0]
    : undefined;

/** Returns the declared language, unless there is none or the text is plainly in another. `text` is UTF-8. */
export function languageOfText(text: Uint8Array, tag: string | null): string | null {
  const declared = tag && NO_LANGUAGE.test(tag) ? null : tag;
  const claimed = declared?.split('-', 1)[0]?.toLowerCase();
  // A language that is not known here cannot be told from its neighbours.
  const hasOwnScript = SCRIPTS.some(([language]) => language === claimed);
  if (claimed && !hasOwnScript && !Object.hasOwn(COMMON_WORDS, claimed)) return declared;
  const seen = new Set<string>();
  const counts = new Map<string, number>();
  let read = '';
  for (const sample of samplesOf(text)) {
    read += sample;
    for (const word of ` ${sample.toLowerCase()} `.match(COMMON_WORD) ?? []) {
      if (seen.has(word)) continue;
      seen.add(word);
      for (const language of languagesByWord.get(word) ?? []) counts.set(language, (counts.get(language) ?? 0) + 1);
      // Most pages are in English or in the language that they claim, which the first few words show.
      const likely = claimed ?? 'en';
      if (seen.size >= MIN_DISTINCT_WORDS && counts.get(likely) === seen.size) return declared ?? likely;
    }
  }
  const script = scriptOf(read);
  // A Japanese text may have few letters that Chinese lacks.
  if (script) return script === claimed || (script === 'zh' && claimed === 'ja') ? declared : script;
  // A manual in such a script may be mostly code and English names.
  if (hasOwnScript && /[\u0386-\u03ce\u05d0-\u05ea\u0e01-\u0e4e\u3041-\ud7a3]/.test(read)) return declared;
  if (seen.size < MIN_DISTINCT_WORDS) return declared;
  const [[best, most] = ['', 0], [, second] = ['', 0]] = [...counts].sort((a, b) => b[1] - a[1]);
  if (most < MIN_DISTINCT_WORDS || most === second) return declared;
  return claimed && most < ((counts.get(claimed) ?? 0) + 1.5) * OVERRULING ? declared : best;
}
