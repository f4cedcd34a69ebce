import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packageRoot } from '../../package.js';
import { type Check, check, fault, ok } from './check.js';

const DEADLINE_SECONDS = 120;

/** Tries the engine in a process of its own, since a damaged addon or driver may crash or hang whoever loads it. */
export async function engineChecks(env: NodeJS.ProcessEnv): Promise<Check[]> {
  let folder: string | undefined;
  const scratch = await check('temporary folder', 'Set TMPDIR to a writable folder.', async () =>
    ok((folder = await mkdtemp(join(tmpdir(), 'headrace-')))),
  );
  if (folder === undefined) return [scratch];
  try {
    const child = fork(join(packageRoot, 'dist/cli/doctor/probe.js'), {
      env: { ...env, TMPDIR: folder },
      execArgv: [],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      timeout: DEADLINE_SECONDS * 1000,
      killSignal: 'SIGKILL',
    });
    const checks: Check[] = [];
    child.on('message', (found: Check) => checks.push(found));
    await once(child, 'close');
    if (child.exitCode === 0) return checks;
    const how = child.killed ? `hung for ${DEADLINE_SECONDS} s` : `ended with ${child.signalCode ?? child.exitCode}`;
    const when = checks.length === 0 ? 'as it loaded' : `after the check of ${checks.at(-1)?.name}`;
    const remedy = `Delete ${join(packageRoot, 'build')}, so that "headrace serve" builds it again, and try nvidia-smi.`;
    return [...checks, { name: 'engine', ...fault(`It ${how} ${when}`, remedy) }];
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
