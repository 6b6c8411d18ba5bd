import type { ComponentChildren } from 'preact';
import type { Tone } from './badge.js';
import { Icon, type IconName } from './icon.js';

const ICONS: Record<Tone, IconName> = { plain: 'info', busy: 'info', good: 'check', warn: 'alert', bad: 'alert' };

interface Props {
  tone: Tone;
  title?: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export const Notice = ({ tone, title, action, children }: Props) => (
  <div class="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : undefined}>
    <Icon name={ICONS[tone]} />
    <div class="notice-text">
      {title && <strong>{title} </strong>}
      {children}
    </div>
    {action}
  </div>
);
