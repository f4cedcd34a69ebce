import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { runTool } from './options.js';
import { benchFile } from './python.js';

/** Runs a script of bench/ with `first`, the folder and the options, and gives whether it succeeded. */
type RunScript = (script: string, first: string, env?: Record<string, string>) => boolean;

/** A tool that takes a folder and `--python`, and passes the options in `names` on to a Python script. */
export function runPythonTool(
  usage: string,
  names: string[],
  main: (runScript: RunScript, passed: Partial<Record<string, string>>) => Promise<boolean>,
): Promise<void> {
  return runTool(async (args) => {
    const texts = Object.fromEntries(names.map((name) => [name, { type: 'string' } as const]));
    const options = { ...texts, python: { type: 'string' }, help: { type: 'boolean' } } as const;
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    const { python = 'python3', help, ...others } = values;
    if (help || positionals.length !== 1) {
      console.log(usage);
      return help ?? false;
    }
    const passed: Record<string, string> = others;
    const flags = Object.entries(passed).map(([name, value]) => `--${name}=${value}`);
    return main((script, first, env) => {
      const words = ['-B', benchFile(script), first, ...positionals, ...flags];
      const { status, error } = spawnSync(python, words, { env: { ...process.env, ...env }, stdio: 'inherit' });
      if (error) throw error;
      return status === 0;
    }, passed);
  });
}
