import { expect, it } from 'vitest';
import { FORMAT } from '../../src/db/migrations.js';
import { VERSION } from '../../src/model/package.js';
import { at, page, type Start } from './stand-in.js';

/** Reaches the collection that was opened last, past its store. */
export interface Backdoor {
  query(text: string): Promise<{ value: string }[]>;
  setFormat(format: number): Promise<unknown>;
}

export function formatCases(start: Start, backdoor: Backdoor) {
  async function edit(name: string, change) {
    const [{ value }] = await backdoor.query(`SELECT value FROM meta WHERE name = '${name}'`);
    const stored = JSON.parse(value);
    change(stored);
    await backdoor.query(`UPDATE meta SET value = '${JSON.stringify(stored)}' WHERE name = '${name}'`);
  }

  it('reads what an earlier version stored without some counters and settings', async () => {
    const crawler = await start({ delay: 3 });
    await edit('configuration', (stored) => {
      stored.version = stored.settings.agentVersion = '0.0.1';
      for (const name of ['exclude', 'maxHops', 'content']) delete stored.settings[name];
    });
    await edit('state', (state) => {
      crawler.settingsVersion = ++state.settingsVersion;
      delete state.counts.visits;
      delete state.round.bytes;
      delete state.throttle;
    });
    expect((await crawler.state()).counts.visits).toBe(0);
    expect(await crawler.crawl({ '/': page('home', ['/a']) })).toEqual(['/', '/a']);
    expect(await crawler.state()).toMatchObject({ counts: { visits: 2 }, round: { bytes: 200 }, throttle: { id: 0 } });
    const { settings } = await crawler.store.reports.configuration();
    expect(settings).toMatchObject({ delay: 3000, exclude: [], agentVersion: VERSION });
    await crawler.configure({ delay: 4 });
    expect(await crawler.crawl({})).toEqual([]);
  });

  it('writes no more once a newer version has upgraded the collection under it', async () => {
    const crawler = await start();
    await backdoor.setFormat(FORMAT + 1);
    await expect(crawler.store.control.addSeeds([at('/a')], false)).rejects.toMatchObject({ code: 'newer-format' });
    expect(await crawler.urls()).toEqual(['/']);
  });
}
