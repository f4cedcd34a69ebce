import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Test } from 'tap';
import { jaxFolder, pythonFolder, pyTorchFolder, rayFolder, transformersFolder } from '../../scripts/setup/python.js';

/**
 * A Python that has what the client needs, and the variables with which it imports the client from the checkout.
 * `skip` is for tap: the reason, where it cannot be had. PyTorch is a large download, for the deep tests.
 */
export async function clientPython({ torch = false, transformers = false, jax = false, ray = false } = {}) {
  const framework = (torch && pyTorchFolder) || (jax && jaxFolder) || (ray && rayFolder);
  const folder = await ((transformers && transformersFolder) || framework || pythonFolder)();
  if (folder === undefined && process.env.CI) throw new Error('Python could not be fetched from conda-forge.');
  return {
    skip: folder === undefined && 'needs a Python that micromamba fetches from conda-forge',
    python: join(folder ?? '', 'bin/python'),
    env: { PYTHONPATH: resolve('clients/python'), PYTHONDONTWRITEBYTECODE: '1' },
  };
}

type ClientPython = Awaited<ReturnType<typeof clientPython>>;

/** Runs the client's own tests, and reports each through `t`. */
export async function runPytest(t: Test, { python, env }: ClientPython, ...args: string[]): Promise<void> {
  const child = spawn(python, ['-m', 'pytest', '-v', '-p', 'no:cacheprovider', '--tb=short', ...args], {
    env: { ...process.env, ...env, COLUMNS: '400' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  for (const [, name = '', outcome, reason] of output.matchAll(
    /^\S+\.py::(.+) (PASSED|FAILED|ERROR|SKIPPED)(?: \((.*)\))?/gm,
  )) {
    if (outcome === 'SKIPPED') t.pass(name, { skip: reason ?? true });
    else t.equal(outcome, 'PASSED', name);
  }
  t.equal(child.exitCode, 0, 'pytest passes', { output });
}
