// Linters and type checks. They read the source alone, and need no build.
import { join } from 'node:path';
import { probe, run, say, SetupError } from './setup/commands.js';
import { listFiles } from './setup/files.js';
import { exitOn, PACKAGE_ROOT } from './setup/launch.js';
import { pythonFolder } from './setup/python.js';
import { setUp } from './setup/set-up.js';
import { ensureSystemPackages, program } from './setup/system-packages.js';

/** Versions disagree on layout, so only this one may judge. */
const CLANG_FORMAT = 'clang-format-14';
const inCi = Boolean(process.env.CI);

async function lint() {
  await setUp(PACKAGE_ROOT, [], { development: true });
  if (inCi) await ensureSystemPackages([program(CLANG_FORMAT)]);
  const pythonTools = await pythonFolder();
  /** @type {(name: string) => string} */
  const python = (name) => (pythonTools ? join(pythonTools, 'bin', name) : name);
  const nativeSources = listFiles(PACKAGE_ROOT, ['native', 'fuzz']).filter((file) =>
    /\.(h|hpp|cc|cpp|cu|cuh)$/.test(file),
  );

  const fromNpm = [
    ['node_modules/.bin/prettier', '--check', '--log-level=warn', '.'],
    [process.execPath, 'scripts/lint/typescript.js'],
  ];
  const fromElsewhere = [
    [CLANG_FORMAT, '--dry-run', '--Werror', ...nativeSources],
    [python('ruff'), 'check', '--quiet'],
    [python('ruff'), 'format', '--check', '--quiet'],
    [python('mypy')],
  ];
  // Not every distribution has these, so only CI insists on them.
  const available = fromElsewhere.filter(([tool = '']) => {
    if (inCi || probe([tool, '--version']) !== undefined) return true;
    say(`skipping ${tool}, which is not installed`);
    return false;
  });

  /** @type {string[]} */
  const failed = [];
  for (const command of [...fromNpm, ...available]) {
    await run(command, { cwd: PACKAGE_ROOT }).catch(() => failed.push(command.slice(0, 2).join(' ')));
  }
  if (failed.length > 0) throw new SetupError(`these checks failed: ${failed.join('; ')}`);
}

await lint().catch(exitOn);
