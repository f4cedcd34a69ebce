import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import type { Addon } from '../../src/addon/types.js';
import { oneAtATime, withResolvers } from '../../src/base/promises.js';
import type { Call } from '../../src/engine/call.js';
import { Problem } from '../../src/errors/problem.js';
import { readIntoLease } from '../../src/http/body.js';

t.test('a body whose last chunk finds no memory is refused, and never passes for a shorter one', async (t) => {
  for (const granted of [0, 1]) {
    const request = Object.assign(new Readable({ objectMode: true, read() {} }), { headers: {} });
    for (const chunk of [...Array<Buffer>(granted + 1).fill(Buffer.from('chunk')), null]) request.push(chunk);
    let asked = 0;
    const allocate = async (bytes: number) => {
      await sleep(5);
      if (asked++ < granted) return { id: asked, bytes: new ArrayBuffer(bytes) };
      throw new Problem('out_of_memory', 'No room.');
    };
    const call = { allocate } as unknown as Call;
    const limit = { bytes: 100, variable: 'LIMIT', stallSeconds: 10 };
    const reading = readIntoLease({} as Addon, request as unknown as IncomingMessage, call, limit);
    await t.rejects(reading, { code: 'out_of_memory' });
  }
});

t.test('a call that is cancelled behind a hung one leaves at once, and the others keep their order', async (t) => {
  const [inTurn, hung, leaving] = [oneAtATime(), withResolvers(), new AbortController()];
  const ran: string[] = [];
  const first = inTurn(() => hung.promise.then(() => ran.push('first')), leaving.signal);
  const second = inTurn(() => ran.push('second'), leaving.signal);
  const third = inTurn(() => ran.push('third'));
  await sleep(1);
  leaving.abort(new Problem('deadline_exceeded', 'Too late.'));
  await t.rejects(second, { code: 'deadline_exceeded' });
  hung.resolve();
  await Promise.all([first, third]);
  t.same(ran, ['first', 'third'], 'one that has begun is waited for');
});
