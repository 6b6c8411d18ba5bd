import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from './icon.js';

interface MenuItem {
  label: string;
  help: string;
  danger?: boolean | undefined;
  disabled?: boolean;
  run: () => void;
}

export function Menu({ label, items }: { label: string; items: MenuItem[] }) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  const opener = useRef<HTMLButtonElement>(null);
  const close = (): void => {
    setOpen(false);
    opener.current?.focus();
  };

  useLayoutEffect(() => {
    if (!open) return;
    const choices = () => [...(root.current?.querySelectorAll<HTMLElement>('[role=menuitem]:enabled') ?? [])];
    const leave = ({ target }: Event): void => {
      if (!(target instanceof Node && root.current?.contains(target))) setOpen(false);
    };
    const move = (event: KeyboardEvent): void => {
      if (event.key === 'Escape') close();
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const all = choices();
      all.at((all.findIndex((one) => one.matches(':focus')) + step) % all.length)?.focus();
    };
    choices()[0]?.focus();
    const listening = new AbortController();
    addEventListener('pointerdown', leave, { signal: listening.signal });
    addEventListener('focusin', leave, { signal: listening.signal });
    addEventListener('keydown', move, { signal: listening.signal });
    return () => listening.abort();
  }, [open]);

  return (
    <div class="menu" ref={root}>
      <button
        type="button"
        class="button"
        ref={opener}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {label}
        <Icon name="down" />
      </button>
      {open && (
        <div class="menu-items" role="menu" aria-label={label}>
          {items.map((item) => (
            <button
              key={item.label}
              type="button"
              role="menuitem"
              data-tone={item.danger ? 'bad' : undefined}
              disabled={item.disabled}
              onClick={() => {
                close();
                item.run();
              }}
            >
              {item.label}
              <small>{item.help}</small>
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
