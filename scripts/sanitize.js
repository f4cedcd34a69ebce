// Runs the native tests under the sanitizers in HEADRACE_SANITIZE, without CUDA or Node.
import { run } from './setup/commands.js';
import { exitOn, PACKAGE_ROOT } from './setup/launch.js';
import { compileJobs } from './setup/native.js';
import { ENGINE_PACKAGES, ensureSystemPackages, TEST_PACKAGES } from './setup/system-packages.js';

const FOLDER = 'build/sanitize';

async function sanitize() {
  await ensureSystemPackages([...ENGINE_PACKAGES, ...TEST_PACKAGES]);
  const defines = [
    '-DHEADRACE_CUDA=OFF',
    `-DHEADRACE_SANITIZE=${process.env.HEADRACE_SANITIZE || 'address,undefined'}`,
    `-DHEADRACE_WERROR=${process.env.HEADRACE_WERROR || 'OFF'}`,
  ];
  const cwd = PACKAGE_ROOT;
  await run(['cmake', '-S', '.', '-B', FOLDER, '-G', 'Ninja', ...defines], { cwd });
  await run(['cmake', '--build', FOLDER, '--parallel', compileJobs(), '--target', 'native-tests'], { cwd });
  // By default UBSan prints its finding and lets the program pass.
  await run([`${FOLDER}/native-tests`], { cwd, env: { UBSAN_OPTIONS: 'halt_on_error=1:print_stacktrace=1' } });
}

await sanitize().catch(exitOn);
