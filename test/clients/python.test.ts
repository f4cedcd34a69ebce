import { execFile } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { png } from '../support/inputs.js';
import { clientPython, runPytest } from '../support/python-client.js';
import { serveData } from '../support/readers.js';

const client = await clientPython();
const { python, skip } = client;

const CONSUMER = `
from pathlib import Path
import headrace
from headrace import Loader, fn, pipeline_def

@pipeline_def(batch_size=2)
def photos() -> dict[str, headrace.Node]:
    files, labels = fn.readers.file(file_root="train")
    return {"images": fn.resize(fn.decoders.image(files), size=[8, 8], interp_type=headrace.types.INTERP_NN)}

folder = Path(headrace.__file__).parent
print(folder.parent.name, (folder / "py.typed").exists())
print(headrace.Client().run("classify", "train/a/0.png")["out"].shape)
print([int(image.max()) for batch in Loader(photos()) for image in batch["images"]])`;

t.test("the client's own tests", { skip }, (t) =>
  runPytest(
    t,
    client,
    'clients/python/tests',
    ...['pytorch', 'trainers', 'dali_pytorch', 'dali_jax'].map(
      (name) => `--ignore=clients/python/tests/test_${name}.py`,
    ),
  ),
);

t.test('its wheel, installed outside the checkout, runs classify and a reader stream', { skip }, async (t) => {
  const { root, write, service } = await serveData(t);
  for (const level of [0, 1, 2]) write(`train/a/${level}.png`, png(40, 30, level));
  const env = { HEADRACE_URL: `127.0.0.1:${service.port}`, PYTHONPATH: 'installed' };
  const run = async (...args: string[]) => (await promisify(execFile)(python, args, { cwd: root, env })).stdout;
  const pip = (...args: string[]) => run('-m', 'pip', ...args, '--no-deps', '--no-index', '--no-cache-dir');

  cpSync('clients/python', join(root, 'source'), { recursive: true });
  await pip('wheel', './source', '--no-build-isolation');
  await pip('install', 'headrace', '--find-links=.', '--target=installed');
  t.equal(await run('-c', CONSUMER), 'installed True\n(1, 3, 224, 224)\n[0, 1, 2]\n');
});
