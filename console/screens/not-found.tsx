import type { ComponentChildren } from 'preact';
import { LinkButton } from '../components/button.js';
import { Empty } from '../components/states.js';
import { HOME } from '../route.js';

export const NotFound = ({ children }: { children: ComponentChildren }) => (
  <Empty whole icon="search" title="Nothing is here" action={<LinkButton href={HOME}>See all collections</LinkButton>}>
    {children}
  </Empty>
);
