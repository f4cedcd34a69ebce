import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Test } from 'tap';

export interface ServerProcess {
  child: ChildProcess;
  /** `host:port` */
  address: string;
  exited: Promise<unknown[]>;
}

/** The built server in a process of its own, for tests of signals. */
export async function spawnServer(t: Test, flags: string[] = []): Promise<ServerProcess> {
  const argv = JSON.stringify(['serve', '--port=0', '--device=cpu', `--state-dir=${t.testdir()}`, ...flags]);
  const script = `import('#src/cli.js').then(({ main }) => main(${argv}))`;
  const child = spawn(process.execPath, ['-e', script], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  t.teardown(() => child.kill('SIGKILL'));
  for await (const line of createInterface(child.stdout)) {
    const address = /serving http:\/\/([\d.:]+)/.exec(line)?.[1];
    if (address === undefined) continue;
    child.stdout.resume();
    return { child, address, exited };
  }
  throw new Error('The server did not start');
}
