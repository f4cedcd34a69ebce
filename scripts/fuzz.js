// Coverage-guided fuzzing of the parsers, one at a time. docs/testing.md says how to use it.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { TARGETS } from './fuzz/prepare.js';
import { fuzzFor } from './fuzz/session.js';
import { SetupError } from './setup/commands.js';
import { exitOn, PACKAGE_ROOT } from './setup/launch.js';

async function fuzz() {
  const { values, positionals } = parseArgs({
    options: { seconds: { type: 'string', default: '600' } },
    allowPositionals: true,
  });
  const seconds = Number(values.seconds);
  if (!(seconds > 0)) throw new SetupError('--seconds takes a number above 0');
  const chosen = (positionals.length > 0 ? positionals : [...TARGETS.keys()]).map((name) => {
    const prepare = TARGETS.get(name);
    if (!prepare) throw new SetupError(`no target is named ${name}; there are ${[...TARGETS.keys()].join(', ')}`);
    return { name, prepare };
  });

  process.chdir(PACKAGE_ROOT);
  for (const { name, prepare } of chosen) {
    const folder = join(PACKAGE_ROOT, 'build/fuzz', name);
    mkdirSync(join(folder, 'corpus'), { recursive: true });
    const { clean, summary } = await fuzzFor(await prepare(name, folder), folder, seconds);
    console.log(`${name} ${summary}`);
    if (!clean) process.exitCode = 1;
  }
}

// So that the fuzzer ends with this process.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
await fuzz().catch(exitOn);
