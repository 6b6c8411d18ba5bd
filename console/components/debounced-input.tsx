import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

const DEBOUNCE_MS = 250;

interface Props {
  value: string;
  /** Called at a pause in the typing, and on Enter. */
  commit: (value: string) => void;
  label: string;
  placeholder?: string | undefined;
  invalid?: boolean;
  /** The / key moves the focus to the screen's main field. */
  main?: boolean;
}

/** The field's value lives elsewhere, such as in the address, and is updated when the typing pauses. */
export function DebouncedInput({ value, commit, label, placeholder, invalid, main }: Props) {
  const [text, setText] = useState(value);
  const timer = useRef<number | undefined>(undefined);
  const latest = useRef(commit);
  latest.current = commit;
  const cancel = (): void => {
    clearTimeout(timer.current);
    timer.current = undefined;
  };
  const send = (typed: string): void => {
    cancel();
    latest.current(typed.trim());
  };
  // The echo of an earlier commit must not undo what has been typed since.
  useLayoutEffect(() => {
    if (timer.current === undefined) setText((typed) => (typed.trim() === value ? typed : value));
  }, [value]);
  useEffect(() => {
    // A pending commit is cancelled on navigation, or it would pull the user back from a link.
    const leave = ({ oldURL, newURL }: HashChangeEvent): void => {
      if (oldURL.split('?')[0] !== newURL.split('?')[0]) cancel();
    };
    addEventListener('hashchange', leave);
    return () => {
      removeEventListener('hashchange', leave);
      cancel();
    };
  }, []);
  return (
    <input
      type="text"
      value={text}
      aria-label={label}
      aria-invalid={invalid}
      placeholder={placeholder}
      data-main={main || undefined}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onInput={({ currentTarget: { value: typed } }) => {
        setText(typed);
        cancel();
        timer.current = setTimeout(() => send(typed), DEBOUNCE_MS);
      }}
      onKeyDown={({ key, currentTarget }) => key === 'Enter' && send(currentTarget.value)}
      onBlur={({ currentTarget }) => timer.current !== undefined && send(currentTarget.value)}
    />
  );
}
