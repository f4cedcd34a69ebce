import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Test } from 'tap';
import { type Body, call } from './loopback.js';

/** The built server in a process of its own, which knows of no cluster but the one in `env`. */
export async function spawnServer(t: Test, env: Record<string, string>) {
  const script = "import('#src/cli.js').then(({ main }) => main(['serve', '--device=cpu']))";
  const child = spawn(process.execPath, ['-e', script], {
    env: { HEADRACE_ADDON: process.env.HEADRACE_ADDON, HEADRACE_PORT: '0', ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  t.teardown(() => child.kill('SIGKILL'));
  const log: string[] = [];
  const address = await new Promise<string>((resolve, reject) => {
    void exited.then(() => reject(new Error('The server did not start')));
    createInterface(child.stdout).on('line', (line) => {
      log.push(line);
      const found = /serving http:\/\/([\d.:]+)/.exec(line)?.[1];
      if (found !== undefined) resolve(found);
    });
  });

  async function request(method: string, path: string, body?: Body, headers?: Record<string, string>) {
    const answer = await call(address, method, path, body, headers);
    return { ...answer, etag: answer.headers.get('etag') ?? '' };
  }
  return { child, exited, address, log, request };
}

export type ServerProcess = Awaited<ReturnType<typeof spawnServer>>;
