// With no arguments: the linters, the native tests and all but the deep tests. Otherwise the test files at those paths.
import { run } from './setup/commands.js';
import { exitOn, PACKAGE_ROOT } from './setup/launch.js';
import { setUp } from './setup/set-up.js';
import { runTestFiles, testFilesAt } from './test/files.js';

const cwd = PACKAGE_ROOT;
const PARTS = ['service', 'bench', 'headrace', 'headrace-testing'];

async function nativeTests() {
  if (process.env.HEADRACE_SANITIZE) return run([process.execPath, 'scripts/sanitize.js'], { cwd });
  await setUp(cwd, ['native-tests']);
  await run(['build/native-tests'], { cwd });
}

/** @param {string[]} paths */
async function test(paths) {
  await setUp(cwd, PARTS, { development: true });
  if (paths.length > 0) return runTestFiles(testFilesAt(paths), 1);
  const quick = testFilesAt(['test']).filter((file) => !file.startsWith('test/deep/'));
  // Side by side, since tests spend much of their time waiting.
  const outcomes = await Promise.allSettled([
    run([process.execPath, 'scripts/lint.js'], { cwd }).finally(nativeTests),
    runTestFiles(quick, 2),
  ]);
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

await test(process.argv.slice(2)).catch(exitOn);
