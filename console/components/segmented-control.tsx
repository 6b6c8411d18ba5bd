interface Props<Choice> {
  label: string;
  choices: readonly Choice[];
  chosen: Choice;
  choose: (choice: Choice) => void;
}

export const SegmentedControl = <Choice extends string>({ label, choices, chosen, choose }: Props<Choice>) => (
  <fieldset class="segments" aria-label={label}>
    {choices.map((choice) => (
      <button key={choice} type="button" aria-pressed={choice === chosen} onClick={() => choose(choice)}>
        {choice}
      </button>
    ))}
  </fieldset>
);
