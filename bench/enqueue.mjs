// The enqueue protocol's speed, without HTTP: node bench/enqueue.mjs [URLS]. Build first.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Collection } from '../dist/app/collection.js';
import { writeEnqueueResponse } from '../dist/enqueue/protocol/response.js';
import { enqueue } from '../dist/enqueue/service.js';

const URLS = Number(process.argv[2] ?? 200_000);
const BATCH = 1000;
const CALLERS = 4;
const PUSHES = 300;

const cpuSeconds = () => Object.values(process.cpuUsage()).reduce((sum, micros) => sum + micros) / 1e6;

/** The crawler is paused, so nothing is fetched and the hosts need not exist. */
async function measure(running, work) {
  const data = mkdtempSync(join(tmpdir(), 'seine-bench-'));
  const collection = await Collection.open({ data }, true);
  try {
    await collection.configure({}, 'operator');
    if (running) await collection.start({ served: true, paused: () => true });
    await work(collection, async (text) => {
      const response = await enqueue(collection, { format: 'xml', text }, { caller: 'operator' });
      if (response.error || response['n-failed']) throw new Error(JSON.stringify(response).slice(0, 500));
      return writeEnqueueResponse(response, 'xml');
    });
  } finally {
    await collection.close();
    rmSync(data, { recursive: true });
  }
}

for (const running of [true, false]) {
  await measure(running, async (collection, call) => {
    const node = (n) => `<crawl-url url="http://127.0.1.${(n % 100) + 1}:9/docs/section-${n % 997}/page-${n}"/>`;
    const [began, cpu] = [performance.now(), cpuSeconds()];
    let sent = 0;
    const caller = async () => {
      while (sent < URLS)
        await call(`<crawl-urls>${Array.from({ length: BATCH }, () => node(sent++)).join('')}</crawl-urls>`);
    };
    await Promise.all(Array.from({ length: CALLERS }, caller));
    const [wall, spent] = [(performance.now() - began) / 1000, cpuSeconds() - cpu];
    const stored = (await collection.status())[running ? 'n-pending' : 'n-offline-queue'];
    const rates = `${Math.round(stored / wall)} URLs/s, ${Math.round(stored / spent)} per CPU second`;
    console.log(`${stored} URLs into the ${running ? 'frontier' : 'offline queue'}: ${rates}`);
  });
}

await measure(true, async (collection, call) => {
  const times = [];
  const cpu = cpuSeconds();
  for (let n = 0; n < PUSHES; n++) {
    const page = `<title>Note ${n}</title><p>${'A sentence of ordinary words. '.repeat(100)} word${n}x</p>`;
    const began = performance.now();
    await call(
      `<crawl-url url="app://notes/${n}" status="complete" synchronization="indexed">` +
        `<crawl-data content-type="text/html"><![CDATA[${page}]]></crawl-data></crawl-url>`,
    );
    if ((await collection.search(`word${n}x`)).total !== 1) throw new Error(`Note ${n} is not searchable.`);
    times.push(performance.now() - began);
  }
  const at = (share) => times.toSorted((a, b) => a - b)[Math.floor(PUSHES * share)].toFixed(1);
  const each = (((cpuSeconds() - cpu) * 1000) / PUSHES).toFixed(1);
  console.log(`From push to search hit: median ${at(0.5)} ms, p99 ${at(0.99)} ms, ${each} ms of CPU each`);
});
