import t from 'tap';
import { testingAddonPath } from '../memory/rig.js';
import { chain, filled, frameOf } from '../support/inputs.js';
import { Service, until } from '../support/service.js';

process.env.HEADRACE_ADDON = testingAddonPath();
const service = await Service.start(t, { device: 'auto', 'stuck-seconds': '1', 'log-level': 'silent' });
const { gpus } = (await service.get('/readyz')).json as { gpus: unknown[] };
const probes = async () => [(await service.get('/healthz')).status, (await service.get('/readyz')).status];
const wreck = async (device: string) => {
  await service.put('p', chain([['testing.wreck', { milliseconds: 2500 }]], { device }));
  return service.post('p/run', frameOf([filled([1])]));
};

t.test('a stuck engine fails liveness, until it moves again', async (t) => {
  const call = wreck('cpu');
  await until('liveness fails', async () => (await service.get('/healthz')).json.code === 'unhealthy');
  t.equal((await call).status, 200);
  t.same(await probes(), [200, 200]);
});

t.test('a fatal CUDA error fails liveness', { skip: gpus.length === 0 && 'needs a GPU' }, async (t) => {
  const { status, json } = await wreck('gpu');
  t.same([status, json.code, ...(await probes())], [503, 'unhealthy', 503, 503]);
});
