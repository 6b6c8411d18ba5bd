/** A sentence from the API, with what it puts between backticks set as code. All of it stays text. */
export const TextWithCode = ({ text }: { text: string }) => (
  <>{text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>
);
