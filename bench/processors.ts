import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { deviceChoice, runTool } from './support/options.js';
import { benchFile, withClient } from './support/python.js';
import { Server } from './support/server.js';

const USAGE = `Compares imported processors with transformers at its best tuning.

Usage: npm run bench:processors -- PHOTO_FOLDER [options]

  --python PATH   An interpreter with transformers 5 and torchvision; python3 by default
  --device NAME   cpu, the default, or gpu
  --models LIST   Of qwen2-vl, gemma3, siglip2 and whisper; all by default
  --parts LIST    Of latency and load; both by default
  --seconds N     Of each measurement; 2 by default`;

await runTool(async (args) => {
  const text = { type: 'string' } as const;
  const options = {
    python: text,
    device: text,
    models: text,
    parts: text,
    seconds: text,
    help: { type: 'boolean' },
  } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const { python = 'python3', help, ...passed } = values;
  if (help || positionals.length !== 1) {
    console.log(USAGE);
    return help ?? false;
  }
  return Server.with(deviceChoice(passed.device) ?? 'cpu', ({ origin }) => {
    const flags = Object.entries(passed).map(([name, value]) => `--${name}=${value}`);
    const env = { ...process.env, ...withClient, HF_HUB_OFFLINE: '1' };
    const script = benchFile('processors/measure_processors.py');
    const { status, error } = spawnSync(python, ['-B', script, origin, ...positionals, ...flags], {
      env,
      stdio: 'inherit',
    });
    return error ? Promise.reject(error) : Promise.resolve(status === 0);
  });
});
