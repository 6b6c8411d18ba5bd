import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Browser, BrowserType } from 'playwright-core';
import { childEnvironment, JobError, messageOf } from '../model/index.js';

const PAGES_PER_BROWSER = 200;
const IDLE_MS = 60_000;
const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome', 'chrome.exe'];
const MAC_PATHS = [
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

/**
 * Traffic that escapes interception (WebSocket, WebRTC, prefetch, pop-ups, the browser's own services) is sent to a
 * proxy whose name, like every other name, does not resolve.
 */
const NO_NETWORK = [
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--proxy-server=http://nowhere.invalid:1',
  '--proxy-bypass-list=<-loopback>',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--disable-quic',
];

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function findChromium(given: string | null): string {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = (name: string) => folders.map((folder) => join(folder, name));
  const found = (given ? [given, ...onPath(given)] : [...NAMES.flatMap(onPath), ...MAC_PATHS]).find(isProgram);
  if (found) return found;
  throw new JobError(
    'failed',
    `Rendering needs Chromium, and ${given ? `there is no program at ${given}` : 'none is on PATH'}. ` +
      'Install it (on Debian: apt install chromium), or give its path with --set chromium=PATH.',
  );
}

async function loadDriver(): Promise<BrowserType> {
  try {
    return (await import('playwright-core')).chromium;
  } catch (cause) {
    const advice = 'Rendering needs the playwright-core package. Install it beside Seine: npm install playwright-core';
    throw new JobError('failed', advice, { cause });
  }
}

async function launch(given: string | null): Promise<Browser> {
  const driver = await loadDriver();
  const executablePath = findChromium(given);
  try {
    // Chromium exits when the driver's pipe closes, so it never outlives this process.
    return await driver.launch({
      executablePath,
      env: childEnvironment(process.env),
      args: [...NO_NETWORK, '--disable-gpu', '--js-flags=--max-old-space-size=512'],
      // Chromium refuses to start its sandbox as root.
      chromiumSandbox: process.getuid?.() !== 0,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
      timeout: 60_000,
    });
  } catch (cause) {
    const message = messageOf(cause);
    const problem = /sandboxing failed|no usable sandbox/i.test(message)
      ? 'its sandbox is unavailable. Allow user namespaces, or install the chromium-sandbox package.'
      : `${message.split('\n')[0]}. Check that it runs, or name another with --set chromium=PATH.`;
    throw new JobError('failed', `Chromium at ${executablePath} did not start: ${problem}`, { cause });
  }
}

interface Instance {
  browser: Promise<Browser>;
  pages: number;
  users: number;
}

/** One browser takes all new pages. When it is idle, dead or at its page limit, it finishes them and is replaced. */
export class BrowserPool {
  readonly #chromium: string | null;
  readonly #instances = new Set<Instance>();
  #current: Instance | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(chromium: string | null) {
    this.#chromium = chromium;
  }

  /** `work` can call `retire` to have an unresponsive browser replaced. */
  async use<T>(work: (browser: Browser, retire: () => void) => Promise<T>): Promise<T> {
    clearTimeout(this.#idleTimer);
    const instance = this.#current ?? this.#start();
    instance.users++;
    if (++instance.pages >= PAGES_PER_BROWSER) this.#retire(instance);
    try {
      return await work(await instance.browser, () => this.#retire(instance));
    } finally {
      instance.users--;
      if (instance !== this.#current) this.#retire(instance);
      else if (instance.users === 0) this.#idleTimer = setTimeout(() => this.#retire(instance), IDLE_MS).unref();
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#idleTimer);
    this.#current = undefined;
    await Promise.all([...this.#instances].map((instance) => this.#stop(instance)));
  }

  #start(): Instance {
    const instance = { browser: launch(this.#chromium), pages: 0, users: 0 };
    const retire = () => this.#retire(instance);
    instance.browser.then((browser) => browser.on('disconnected', retire), retire);
    this.#instances.add(instance);
    this.#current = instance;
    return instance;
  }

  #retire(instance: Instance): void {
    if (this.#current === instance) this.#current = undefined;
    if (instance.users === 0) void this.#stop(instance);
  }

  async #stop(instance: Instance): Promise<void> {
    await instance.browser.then((browser) => browser.close()).catch(() => {});
    this.#instances.delete(instance);
  }
}
