import { useEffect, useState } from 'preact/hooks';
import { Button } from './button.js';
import { Notice } from './notice.js';

interface Toast {
  tone: 'good' | 'busy' | 'bad';
  text: string;
}

const SHOWN_MS = 6000;
let show: (toast: Toast | undefined) => void = () => {};

/** Runs an action that the user asked for, and shows its result in a toast. `work` returns the message for success. */
export async function runWithToast(work: () => Promise<string | undefined>, progressText?: string): Promise<void> {
  show(progressText ? { tone: 'busy', text: progressText } : undefined);
  try {
    const text = await work();
    show(text ? { tone: 'good', text } : undefined);
  } catch (error) {
    show({ tone: 'bad', text: error instanceof Error ? error.message : String(error) });
  }
}

export function Toasts() {
  const [toast, setToast] = useState<Toast>();
  show = setToast;
  useEffect(() => {
    // An error stays until it is dismissed.
    if (toast?.tone !== 'good') return;
    const timer = setTimeout(() => setToast(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  const dismiss = <Button icon="close" variant="quiet" aria-label="Dismiss" onClick={() => setToast(undefined)} />;
  return (
    <div class="toasts" aria-live="polite">
      {toast && (
        <Notice tone={toast.tone} action={dismiss}>
          {toast.text}
        </Notice>
      )}
    </div>
  );
}
