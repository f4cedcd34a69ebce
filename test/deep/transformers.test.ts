import { join } from 'node:path';
import t from 'tap';
import { HUB_TOKEN, mockHub, MODELS } from '../support/hub.js';
import { clientPython, runPytest } from '../support/python-client.js';
import { Service } from '../support/service.js';

const client = await clientPython({ transformers: true });

t.test("models by name, and the stand-ins for transformers' processors", { skip: client.skip }, async (t) => {
  const service = await Service.start(t, { device: 'auto' });
  const env = {
    PYTHONPATH: `${client.env.PYTHONPATH}:${join(process.cwd(), 'test/deep/peers')}`,
    HEADRACE_URL: `http://127.0.0.1:${service.port}`,
    HF_ENDPOINT: await mockHub(t, MODELS),
    HF_HOME: join(t.testdirName, 'hub'),
    HF_HUB_OFFLINE: '0',
    HF_HUB_DISABLE_TELEMETRY: '1',
    MOCK_HUB_TOKEN: HUB_TOKEN,
  };
  await runPytest(t, { ...client, env: { ...client.env, ...env } }, 'test/deep/transformers');
});
