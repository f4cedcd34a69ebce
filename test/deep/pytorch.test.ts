import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import t from 'tap';
import { clientPython, runPytest } from '../support/python-client.js';

const client = await clientPython({ torch: true });
const { skip } = client;

t.test("the client's loaders for PyTorch", { skip }, (t) => runPytest(t, client, 'clients/python/tests'));

t.test("the client's types agree with PyTorch's", { skip }, async (t) => {
  const args = ['-m', 'mypy', '--cache-dir=/dev/null', '--allow-untyped-calls', '--no-warn-unused-ignores'];
  await t.resolves(promisify(execFile)(client.python, [...args, 'clients/python/headrace', 'examples/train_ddp.py']));
});
