import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { WebSocket } from 'ws';
import { chain, filled, frameOf } from '../support/inputs.js';
import { spawnServer } from '../support/process.js';
import { until } from '../support/service.js';

t.test('a slow reader gets the whole grace', async (t) => {
  const env = { HEADRACE_STATE_DIR: t.testdir(), HEADRACE_SHUTDOWN_GRACE_SECONDS: '60' };
  const { child, address, exited, request } = await spawnServer(t, env);
  await request('PUT', 'p', chain());
  const socket = new WebSocket(`ws://${address}/v1/pipelines/p/stream`);
  await once(socket, 'open');
  let answers = 0;
  socket.on('message', () => answers++).pause();
  for (let sent = 0; sent < 12; sent++) socket.send(frameOf([filled([2_000_000])]));
  await until('all have run', async () => (await request('GET', 'p/stats')).json.calls === 12);
  child.kill('SIGTERM');
  await sleep(12_000);
  socket.resume();
  t.same([(await once(socket, 'close'))[0], answers, await exited], [1001, 12, [0, null]]);
});
