import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

/** A file that is not compiled, and so stays in the source folder. */
export const benchFile = (path: string) => fileURLToPath(new URL(`../../bench/${path}`, import.meta.url));

/** The environment in which Python finds the checkout's client. */
export const withClient = {
  PYTHONPATH: [benchFile('../clients/python'), process.env.PYTHONPATH].filter(Boolean).join(delimiter),
};

function lastObjectIn(stdout: string): unknown {
  const line = stdout.split('\n').findLast((each) => each.startsWith('{'));
  return line && JSON.parse(line);
}

/** Gives the last JSON object that the script printed, if any. */
export function runPython(python: string, args: string[], env: Record<string, string> = {}): unknown {
  const { status, stdout, error } = spawnSync(python, ['-B', ...args], {
    encoding: 'utf8',
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  if (status !== 0) throw new Error(`${python} ${args.join(' ')} failed${error ? `: ${error.message}` : ''}`);
  return lastObjectIn(stdout);
}

/** As `runPython`, while this process goes on working. */
export async function runPythonAside(python: string, args: string[], env: Record<string, string>): Promise<unknown> {
  const child = spawn(python, ['-B', ...args], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [stdout] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  if (child.exitCode !== 0) throw new Error(`${python} ${args.join(' ')} failed`);
  return lastObjectIn(stdout);
}
