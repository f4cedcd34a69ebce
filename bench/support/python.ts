import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** A file that is not compiled, and so stays in the source folder. */
export const benchFile = (path: string) => fileURLToPath(new URL(`../../bench/${path}`, import.meta.url));

/** Gives the last JSON object that the script printed, if any. */
export function runPython(python: string, args: string[], env: Record<string, string> = {}): unknown {
  const { status, stdout, error } = spawnSync(python, ['-B', ...args], {
    encoding: 'utf8',
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  if (status !== 0) throw new Error(`${python} ${args.join(' ')} failed${error ? `: ${error.message}` : ''}`);
  const line = stdout.split('\n').findLast((each) => each.startsWith('{'));
  return line && JSON.parse(line);
}
