import { button, element, icon } from './dom.js';
import type { Label, Labels } from './labels.js';
import type { SearchBox } from './search-box.js';

const HINTS: [keys: string[], label: Label][] = [
  [['↑', '↓'], 'hint-move'],
  [['↵'], 'hint-open'],
  [['Esc'], 'hint-close'],
];

const isApple = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** On a layout with no Latin letters, the key is known only by its place. */
const isShortcut = ({ key = '', code, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): boolean =>
  (ctrlKey || metaKey) && !altKey && !shiftKey && (/^[a-z]$/i.test(key) ? key.toLowerCase() === 'k' : code === 'KeyK');

/**
 * Puts the box in a modal dialog, and returns the button that opens it and the dialog. The native element keeps the
 * focus inside, restores it afterwards, and lies above the page whatever that stacks or clips.
 */
export function inDialog(box: SearchBox, labels: Labels, signal: AbortSignal): HTMLElement[] {
  const hints = HINTS.map(([keys, label]) =>
    element('span', { class: 'hint' }, ...keys.map((key) => element('kbd', {}, key)), labels.text(label)),
  );
  const dialog = element(
    'dialog',
    { 'aria-label': labels.text('search') },
    box.element,
    element('div', { class: 'hints', 'aria-hidden': 'true' }, ...hints),
  );
  const close = (): void => dialog.close();
  const open = (): void => {
    dialog.showModal();
    box.input.select();
  };
  box.field.append(button({ class: 'plain' }, close, labels.text('close')));

  // A press on the backdrop has the dialog as its target. Selecting text and letting go out there is no such press.
  let pressedOutside = false;
  dialog.addEventListener('pointerdown', ({ target }) => {
    pressedOutside = target === dialog;
  });
  dialog.addEventListener('click', ({ target, ctrlKey, metaKey, shiftKey }) => {
    // A link to a section of this very page loads nothing, so the dialog would stay in front of it.
    const leaves = target instanceof Element && target.closest('a[href]') && !(ctrlKey || metaKey || shiftKey);
    if (leaves || (pressedOutside && target === dialog)) close();
  });

  const onKey = (event: KeyboardEvent): void => {
    // Escape is taken here because the text field would use it to empty itself.
    if (dialog.open && (isShortcut(event) || (event.key === 'Escape' && !event.isComposing))) close();
    else if (isShortcut(event) && !event.defaultPrevented) open();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  dialog.addEventListener('keydown', onKey, { capture: true });
  // This comes last of the page's listeners, so an editor that uses the same keys keeps them.
  addEventListener('keydown', onKey, { signal });

  const opener = button(
    { class: 'opener', part: 'button', 'aria-haspopup': 'dialog', 'aria-keyshortcuts': 'Control+K Meta+K' },
    open,
    icon('search'),
    element('span', {}, labels.text('search')),
    element('kbd', { 'aria-hidden': 'true' }, isApple ? '⌘ K' : 'Ctrl K'),
  );
  return [opener, dialog];
}
