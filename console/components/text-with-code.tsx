/** Shows a sentence from the API with the parts between backticks as code. Nothing in it is read as HTML. */
export const TextWithCode = ({ text }: { text: string }) => (
  <>{text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>
);
