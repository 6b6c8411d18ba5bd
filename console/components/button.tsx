import type { ComponentChildren } from 'preact';
import { Icon, type IconName } from './icon.js';

interface Props {
  type?: 'submit';
  variant?: string | undefined;
  icon?: IconName;
  title?: string;
  disabled?: boolean;
  'aria-label'?: string;
  'aria-expanded'?: boolean;
  onClick?: () => unknown;
  children?: ComponentChildren;
}

export const Button = ({ type, variant, icon, children, ...attributes }: Props) => (
  <button type={type ?? 'button'} class={variant ? `button ${variant}` : 'button'} {...attributes}>
    {icon && <Icon name={icon} />}
    {children}
  </button>
);

export const LinkButton = (props: { href: string; children: ComponentChildren }) => <a class="button" {...props} />;
