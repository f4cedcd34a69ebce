import { setTimeout as turn } from 'node:timers/promises';
import t from 'tap';
import { endCall, startCall } from '../../src/streams/polling.js';

/** Longer than the test, so that nothing depends on the clock. */
const FOR_EVER = 3_600_000_000;

async function isPolling() {
  await turn(1);
  return process.getActiveResourcesInfo().includes('Immediate');
}

t.test('a thread polls after a lone short call, and stops once calls overlap or polling is off', async (t) => {
  endCall(startCall(FOR_EVER), FOR_EVER);
  t.ok(await isPolling());

  const together = [startCall(FOR_EVER), startCall(FOR_EVER)];
  t.notOk(await isPolling());
  for (const startedAt of together) endCall(startedAt, FOR_EVER);
  t.notOk(await isPolling());

  endCall(startCall(0), 0);
  t.notOk(await isPolling());
});
