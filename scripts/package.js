// Makes the prebuilt packages in dist-package/. What it compiles stays in build/package/, for the next run.
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FILES, makeSources, makeTarball, makeWheels, OUTPUT } from './package/archives.js';
import { checkBinaries, copyBinaries } from './package/binaries.js';
import { condaComponents, ffmpegComponent, npmComponents } from './package/components.js';
import { buildEngine } from './package/engine.js';
import { buildFfmpeg } from './package/ffmpeg.js';
import { checkLicenses, isCopyleft, notices } from './package/licenses.js';
import { copyModules, shippedModules } from './package/modules.js';
import { fetchToolchain } from './package/toolchain.js';
import { say, withLock } from './setup/commands.js';
import { exitOn, PACKAGE_ROOT, setUpOrExit } from './setup/launch.js';

const WORK = join(PACKAGE_ROOT, 'build/package');
const STAGING = join(WORK, 'staging');
const SERVER = join(STAGING, 'package/server');

/** @type {(from: string, to?: string) => void} */
const copy = (from, to = from) => cpSync(join(PACKAGE_ROOT, from), join(SERVER, to), { recursive: true });

async function makePackages() {
  const toolchain = await fetchToolchain();
  const ffmpeg = await buildFfmpeg(toolchain, join(WORK, 'ffmpeg'));
  const addon = await buildEngine(toolchain, ffmpeg, join(WORK, 'engine'));

  say('gathering the server');
  for (const folder of [STAGING, OUTPUT]) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
  }
  for (const path of ['package.json', 'LICENSE', 'dist', 'examples', 'openapi']) copy(path);
  copy('scripts/image/headrace.js', 'bin/headrace.js');
  copy('scripts/package/headrace.sh', 'bin/headrace');
  const { copied, compiledIn } = shippedModules();
  copyModules(copied, SERVER);
  const libraryFolders = [join(ffmpeg.prefix, 'lib'), join(toolchain.prefix, 'lib')];
  const binaries = copyBinaries(toolchain, { addon, libraryFolders, server: SERVER });
  checkBinaries(toolchain.tool('readelf'), SERVER);

  const fromConda = binaries.filter((file) => !file.startsWith(ffmpeg.prefix));
  const libraries = condaComponents(toolchain.prefix, fromConda, FILES.sources);
  const modules = [...copied, ...compiledIn].flatMap(npmComponents);
  const components = [ffmpegComponent(ffmpeg, FILES.sources), ...libraries, ...modules];
  checkLicenses(components);
  writeFileSync(join(SERVER, 'NOTICES.txt'), notices(components));

  say('packing');
  await Promise.all([
    makeTarball(STAGING),
    makeWheels(join(toolchain.prefix, 'bin/python'), SERVER, STAGING),
    makeSources(ffmpeg, libraries.filter(isCopyleft), STAGING),
  ]);
  for (const name of Object.values(FILES)) console.log(join(OUTPUT, name));
}

await setUpOrExit(['service']);
mkdirSync(WORK, { recursive: true });
await withLock(WORK, makePackages).catch(exitOn);
