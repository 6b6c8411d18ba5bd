import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from './button.js';

interface Props {
  title: string;
  /** Without `confirm`, the dialog has only a Close button. */
  confirm?: { label: string; danger?: boolean | undefined; run: () => void };
  onClose: () => void;
  children: ComponentChildren;
}

/** The native dialog element traps the focus, closes on Escape and restores the focus afterwards. */
export function Dialog({ title, confirm, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  const accept = (): void => {
    close();
    confirm?.run();
  };
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <div class="stack">
        <h2>{title}</h2>
        {children}
        <div class="buttons">
          <Button onClick={close}>{confirm ? 'Cancel' : 'Close'}</Button>
          {confirm && (
            <Button variant={confirm.danger ? 'danger' : 'primary'} onClick={accept}>
              {confirm.label}
            </Button>
          )}
        </div>
      </div>
    </dialog>
  );
}
