import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { Client, type Spec } from '#client';
import { adding } from '../store/rig.js';
import { clientPython } from '../support/python-client.js';
import { Service } from '../support/service.js';

const { python, env, skip } = await clientPython();

const SCRIPT = `
import json, sys, headrace
client, (first, second), pinned = headrace.Client(), json.loads(sys.argv[1]), sys.argv[2]
client.create(first)
client.put(second, promote=False)
for _ in range(2):
    client.run(pinned, [b"a"])`;

t.test('servers with a store each get the same revisions from a client', async (t) => {
  const home = t.testdir();
  const a = await Service.start(t, { 'state-dir': join(home, 'a') });
  const b = await Service.start(t, { 'state-dir': join(home, 'b') });
  const url = `127.0.0.1:${a.port},127.0.0.1:${b.port}`;
  const specsOf = (name: string) => [adding(1, { name }), adding(2, { name })] as [Spec, Spec];
  await Promise.all([a.put('lone', adding(1)), b.put('lone', adding(2))]);
  const pinned = `lone@${String((await a.get('lone')).json.revision)}`;

  async function agree(name: string) {
    const lists = await Promise.all([a, b].map((service) => service.get(`${name}/revisions`)));
    const [onA, onB] = lists.map(({ json }) =>
      (json.revisions as { revision: string; current: boolean }[]).map(({ revision, current }) => [revision, current]),
    );
    t.same(onB, onA, name);
    t.same(
      onB?.map(([, current]) => current),
      [false, true],
      'what was not to be promoted is not',
    );
  }

  const client = new Client(url);
  t.teardown(() => client.close());
  const [first, second] = specsOf('typescript');
  await client.create(first);
  await client.put(second, { promote: false });
  await agree('typescript');
  for (const turn of [1, 2])
    await t.resolves(client.run(pinned, { x: [Uint8Array.of(turn)] }), 'one that lacks a revision is passed over');

  if (skip) return t.pass('Python', { skip });
  const args = ['-c', SCRIPT, JSON.stringify(specsOf('python')), pinned];
  await promisify(execFile)(python, args, { env: { ...env, HEADRACE_URL: url } });
  await agree('python');
});
