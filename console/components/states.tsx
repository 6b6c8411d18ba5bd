import type { ComponentChildren } from 'preact';
import type { Tone } from './badge.js';
import { Button } from './button.js';
import { Icon, type IconName } from './icon.js';

interface EmptyProps {
  icon: IconName;
  title: string;
  tone?: Tone;
  /** The message replaces a whole screen, so its title is the page's main heading. */
  whole?: boolean | undefined;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export const Empty = ({ icon, title, tone = 'plain', whole, action, children }: EmptyProps) => (
  <div class="empty" data-tone={tone}>
    <Icon name={icon} />
    {whole ? <h1>{title}</h1> : <h2>{title}</h2>}
    <p>{children}</p>
    {action}
  </div>
);

export const Loading = () => (
  <div class="loading" role="status">
    <span class="unseen">Loading</span>
    <i />
    <i />
    <i />
    <i />
  </div>
);

export const Failure = ({ error, retry, whole }: { error: Error; retry: () => void; whole?: boolean }) => (
  <div role="alert">
    <Empty
      icon="alert"
      tone="bad"
      title="This could not be loaded"
      whole={whole}
      action={<Button onClick={retry}>Try again</Button>}
    >
      {error.message}
    </Empty>
  </div>
);
