// With no arguments: the linters, the native tests and all but the deep tests. Otherwise the test files at those paths.
import { run } from './setup/commands.js';
import { exitOn, PACKAGE_ROOT } from './setup/launch.js';
import { setUp } from './setup/set-up.js';
import { ENGINE_PACKAGES, ensureSystemPackages, TEST_PACKAGES } from './setup/system-packages.js';
import { compileTests, slowestFirst, testFilesAt, testQueue } from './test/files.js';

const cwd = PACKAGE_ROOT;
const PARTS = ['service', 'bench', 'headrace', 'headrace-testing'];

/** @param {string} name */
const script = (name) => run([process.execPath, `scripts/${name}.js`], { cwd });

async function build() {
  await setUp(cwd, PARTS, { development: true });
  await compileTests();
}

/** @param {Promise<void>} built */
async function nativeTests(built) {
  // It has a build of its own, which is the longest job and needs nothing from npm.
  if (process.env.HEADRACE_SANITIZE) return script('sanitize');
  await built;
  await setUp(cwd, ['native-tests']);
  await run(['build/native-tests'], { cwd });
}

async function testAll() {
  await ensureSystemPackages([...ENGINE_PACKAGES, ...TEST_PACKAGES]);
  const queue = testQueue(slowestFirst(testFilesAt(['test']).filter((file) => !file.startsWith('test/deep/'))));
  const built = build();
  const native = nativeTests(built);
  // It needs no build, so it fills the cores while the engine's last files compile, and fetches the tests' Python.
  const lint = Promise.allSettled([native]).then(() => script('lint'));
  // Three lanes, since tests spend much of their time waiting.
  const lanes = [built, built, Promise.allSettled([lint]).then(() => built)].map((free) => free.then(queue.work));
  for (const outcome of await Promise.allSettled([built, native, lint, ...lanes])) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }
  queue.check();
}

/** @param {string[]} paths */
async function testSome(paths) {
  const queue = testQueue(testFilesAt(paths));
  await build();
  await queue.work();
  queue.check();
}

const paths = process.argv.slice(2);
await (paths.length > 0 ? testSome(paths) : testAll()).catch(exitOn);
