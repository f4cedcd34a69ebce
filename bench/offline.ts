import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { runTool } from './support/options.js';
import { benchFile } from './support/python.js';

const USAGE = `Times "headrace run" as it writes shards, beside Pillow or DALI, and measures its memory.

Usage: npm run bench:offline -- PHOTO_FOLDER [options]

  --python PATH    An interpreter with NumPy, and Pillow or DALI; python3 by default
  --parts LIST     Of pillow, memory and dali, which needs a GPU; the first two by default
  --files N        Of each run; 2,000 for pillow, 10,000 and ten times that for memory, and 60,000 for dali
  --rounds N       The best of so many runs counts; 2 by default
  --scratch PATH   For inputs and shards; /dev/shm by default`;

await runTool(async (args) => {
  const text = { type: 'string' } as const;
  const options = {
    python: text,
    parts: text,
    files: text,
    rounds: text,
    scratch: text,
    help: { type: 'boolean' },
  } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const { python = 'python3', help, ...passed } = values;
  if (help || positionals.length !== 1) {
    console.log(USAGE);
    return help ?? false;
  }
  const flags = Object.entries(passed).map(([name, value]) => `--${name}=${value}`);
  const script = benchFile('offline/measure_offline.py');
  const { status, error } = spawnSync(python, ['-B', script, process.execPath, ...positionals, ...flags], {
    stdio: 'inherit',
  });
  if (error) throw error;
  return status === 0;
});
