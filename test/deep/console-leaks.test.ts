// A real leak in the engine, from the first call to its orphans. A verdict takes 75 s.
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { Client } from '#client';
import { openConsole, WIDE } from '../console/tab.js';
import { testingAddonPath } from '../memory/rig.js';
import { chain } from '../support/inputs.js';
import { spawnServer } from '../support/process.js';
import { dataFolder, range, readerSpec } from '../support/readers.js';

const data = dataFolder(t);
const { address, request } = await spawnServer(t, {
  HEADRACE_ADDON: testingAddonPath(),
  HEADRACE_STATE_DIR: t.testdir(),
  HEADRACE_DATA_ROOTS: data.root,
});
const { page, go, region, shows, looksRight } = await openConsole(t, Number(address.split(':')[1]), { viewport: WIDE });

t.test('"too early" shows its progress, and a verdict outlasts a new thread', async (t) => {
  await request('PUT', 'hoarder', chain([['testing.leak', { bytes: 1024, where: 'pool' }]]));
  await go('memory');
  await shows(t, 'Too early to tell');
  await shows(t, '0 of 15 intervals');

  const client = new Client(address);
  const calls = range(1000).map(() => ({ x: Uint8Array.of(1) }));
  for (let round = 0; (await client.leaks()).verdict !== 'leaking' && round < 40; round++) {
    const paced = sleep(5000);
    for await (const batch of client.map('hoarder', calls)) void batch;
    await paced;
    if (round !== 2) continue;
    await shows(t, /[1-3] of 15 intervals/);
    await looksRight(t, 'too-early');
    await go('operators/crop');
  }
  client.close();
  await go('memory');
  await shows(t, /pool:host grows by 1(\.\d+)? KiB a call/);

  data.write('files/a/0.png');
  await request('PUT', 'files', readerSpec('file', { file_root: 'files' }));
  await shows(t, /measuring began anew.* 0 of 15 intervals/);
  t.match(await page.getByRole('alert').innerText(), /^Leaking\s+pool:host grows/);
  const metrics = (await request('GET', '/metrics')).bytes.toString();
  t.match(metrics, /^headrace_leaking 1$/m);
  t.match(metrics, /^headrace_leak_report_progress 0(\.0\d+)?$/m);
});

t.test('the blocks of a deleted pipeline are orphans', async (t) => {
  await request('DELETE', 'hoarder');
  await shows(t, /MiB outlived their owners/);
  t.match(await region('Orphans').innerText(), /hoarder \/ n1 work\s+host\s+[\d,]{6}/);
  await looksRight(t, 'leak');
});
