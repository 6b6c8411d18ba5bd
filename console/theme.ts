import { useExternal } from './use-external.js';

type Theme = 'light' | 'dark';

const KEY = 'seine.theme';
const system = matchMedia('(prefers-color-scheme: dark)');

const systemTheme = (): Theme => (system.matches ? 'dark' : 'light');

function currentTheme(): Theme {
  const chosen = localStorage.getItem(KEY);
  return chosen === 'light' || chosen === 'dark' ? chosen : systemTheme();
}

function apply(): void {
  document.documentElement.dataset.theme = currentTheme();
  dispatchEvent(new Event(KEY));
}

export function startTheme(): void {
  system.addEventListener('change', apply);
  apply();
}

/** Choosing the system's own theme goes back to following the system. */
export function switchTheme(): void {
  const next = currentTheme() === 'dark' ? 'light' : 'dark';
  if (next === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, next);
  apply();
}

export const useTheme = (): Theme => useExternal(currentTheme, KEY);
