import type { ComponentChildren } from 'preact';

export type Tone = 'plain' | 'good' | 'busy' | 'warn' | 'bad';

interface Props {
  tone: Tone;
  live?: boolean | undefined;
  children: ComponentChildren;
}

export const Badge = ({ tone, live, children }: Props) => (
  <span class={live ? 'badge live' : 'badge'} data-tone={tone}>
    {children}
  </span>
);
