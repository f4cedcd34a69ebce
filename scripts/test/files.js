// Runs tap files under tsx. tap's own runner takes three times as long to start each.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { relative } from 'node:path';
import { SetupError } from '../setup/commands.js';
import { listFiles } from '../setup/files.js';
import { PACKAGE_ROOT } from '../setup/launch.js';

const TIMEOUT_SECONDS = { quick: 300, deep: 3600 };

/** @param {string[]} paths of files or folders */
export function testFilesAt(paths) {
  return paths.flatMap((given) => {
    const path = relative(PACKAGE_ROOT, given);
    if (statSync(given).isFile()) return [path];
    return listFiles(PACKAGE_ROOT, [path]).filter((file) => file.endsWith('.test.ts'));
  });
}

/**
 * Prints a line for the file and why it skipped any tests, or all of its output if it failed.
 * @param {string} file
 */
async function passes(file) {
  const began = Date.now();
  const seconds = Number(process.env.TAP_TIMEOUT ?? TIMEOUT_SECONDS[file.startsWith('test/deep/') ? 'deep' : 'quick']);
  const child = spawn(process.execPath, ['--import', 'tsx', file], {
    cwd: PACKAGE_ROOT,
    env: { ...process.env, TAP_TIMEOUT: `${seconds}`, AWS_EC2_METADATA_DISABLED: 'true' },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: (seconds + 10) * 1000,
    killSignal: 'SIGKILL',
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += String(chunk)));
  await once(child, 'close');
  const totals = /^# (\{ total: [1-9].*\})$/m.exec(output)?.[1];
  const passed = child.exitCode === 0 && totals !== undefined;
  console.log(`${passed ? 'ok  ' : 'FAIL'} ${file} ${totals ?? ''} ${((Date.now() - began) / 1000).toFixed(1)} s`);
  const reasons = new Set(output.match(/# SKIP.*/g));
  for (const line of passed ? reasons : [output]) console.log(`     ${line}`);
  return passed;
}

/**
 * @param {string[]} files
 * @param {number} atOnce
 */
export async function runTestFiles(files, atOnce) {
  if (files.length === 0) throw new SetupError('there are no test files there');
  const waiting = [...files];
  /** @type {string[]} */
  const failed = [];
  const work = async () => {
    for (let file; (file = waiting.shift());) if (!(await passes(file))) failed.push(file);
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  if (failed.length > 0) throw new SetupError(`these tests failed: ${failed.join(' ')}`);
}
