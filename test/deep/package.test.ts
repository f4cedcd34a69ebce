// What `npm run package` has made, installed and run as a user would.
import {
  chownSync,
  chmodSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { FILES, OUTPUT } from '../../scripts/package/archives.js';
import { checkBinaries } from '../../scripts/package/binaries.js';
import { fetchToolchain } from '../../scripts/package/toolchain.js';
import { condaFolder } from '../../scripts/setup/conda.js';
import { fingerprint } from '../../scripts/setup/files.js';
import { png, samplesIn, valuesOf } from '../support/inputs.js';
import { output, scratchFolder, withoutPackages, withoutRoot } from '../support/prebuilt.js';

const USER = 1234;
const GREY = 200;
const NORMALIZED = (GREY - 123.675) / 58.395;
/** Tests whose results depend on the bundled libraries, which are other builds than a checkout's. */
const CODEC_TESTS = [
  ...['codecs/images', 'video/frames', 'video/sound', 'video/decoder', 'video/bad-files'],
  ...['live/media', 'live/sources', 'readers/parquet-layouts', 'readers/remote-s3', 'readers/remote-http'],
];

/**
 * A system with glibc 2.28 and no other library, and no compiler. Its shell, Python and Node 20 keep
 * their own libraries where no other program looks. Gives a way to run a script there as an ordinary user.
 */
async function bareSystem(t: Test) {
  const root = scratchFolder(t);
  const tools = await condaFolder('plain-host', [
    'python=3.10',
    'pip',
    'numpy',
    'httpx',
    'nodejs=20',
    'bash',
    'coreutils',
  ]);
  if (!tools) throw new Error('Python and Node could not be had from conda-forge.');
  for (const folder of ['bin', 'usr/bin', 'lib64', 'tools', 'packages', 'proc', 'dev', 'tmp', 'my home']) {
    mkdirSync(join(root, folder), { recursive: true });
  }
  const glibc = join((await fetchToolchain()).prefix, 'x86_64-conda-linux-gnu/sysroot/lib64');
  for (const name of readdirSync(glibc)) {
    if (!/^(lib(c|m|dl|rt|pthread|util|resolv)|ld-linux-x86-64)\.so\.\d$/.test(name)) continue;
    cpSync(join(glibc, name), join(root, 'lib64', name), { dereference: true });
  }
  symlinkSync('/tools/bin/bash', join(root, 'bin/sh'));
  symlinkSync('/tools/bin/env', join(root, 'usr/bin/env'));
  const home = join(root, 'my home');
  writeFileSync(join(home, 'photo.png'), png(320, 240, GREY));
  for (const folder of [home, join(root, 'tmp')]) chownSync(folder, USER, USER);
  chmodSync(root, 0o755);

  const enter = `mount --bind -o ro "$1" "$0/tools" && mount --bind -o ro "$2" "$0/packages" && shift 2 &&
    mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot --userspec=${USER}:${USER} "$0" "$@"`;
  // Nothing listens at this port, so the Python client does not find a server of this machine's.
  const env = ['HOME=/my home', 'PATH=/tools/bin:/bin', 'HEADRACE_PORT=1', 'HEADRACE_DEVICE=cpu'];
  const inside = (script: string) => ['env', '-i', ...env, '/bin/sh', '-ec', `cd; ${script}`];
  const run = (script: string) =>
    output('unshare', ['--mount', 'sh', '-c', enter, root, tools, OUTPUT, ...inside(script)]);
  const timed = async (script: string) => {
    const began = performance.now();
    const printed = await run(script);
    t.comment(`from install to a first tensor: ${((performance.now() - began) / 1000).toFixed(1)} s`);
    return printed;
  };
  return { home, run, timed };
}

function expectHealthy(t: Test, report: string): void {
  for (const line of [/built with CUDA/, /AVIF, HEIC, JPEG 2000 decode/, /decodes H\.264/, /decodes FLAC/]) {
    t.match(report, line);
  }
}

const skip = withoutPackages || withoutRoot;

t.test('the tarball, on a bare system', { skip }, async (t) => {
  const { home, run, timed } = await bareSystem(t);
  t.match(await run('id -u; /lib64/libc.so.6; command -v cc g++ cmake || echo none'), /^1234\n.*2\.28.*none\n$/s);
  await timed(`npm install --global --prefix .local --offline --no-audit /packages/${FILES.tarball}
    .local/bin/headrace run classify photo.png -o out.safetensors`);
  const [tensor] = samplesIn(readFileSync(join(home, 'out.safetensors')));
  t.same(tensor?.shape, [3, 224, 224]);
  t.ok(tensor && Math.abs((valuesOf(tensor)[0] ?? 0) - NORMALIZED) < 0.002, 'a normalized pixel');

  const decoys = 'mkdir other; for name in libstdc++.so.6 libjpeg.so.8 libavcodec.so.59; do : > other/$name; done';
  expectHealthy(t, await run(`${decoys}; LD_LIBRARY_PATH=$PWD/other .local/bin/headrace doctor`));
});

t.test('the wheel, on a bare system', { skip }, async (t) => {
  const { home, run, timed } = await bareSystem(t);
  const script = `import headrace
out = headrace.Client().run("classify", "photo.png")["out"]
print(out.shape, f"{out[0, 0, 0, 0]:.2f}")`;
  writeFileSync(join(home, 'first.py'), script);
  await run('python -m venv --system-site-packages --without-pip venv');
  // With no PATH that leads to Node or to the command. pip must choose this wheel over the client's.
  const printed = await timed(`venv/bin/python -m pip install -q --no-index --find-links /packages headrace
    mkdir few; ln -s /tools/bin/readlink few; PATH=$PWD/few venv/bin/python first.py`);
  t.equal(printed, `(1, 3, 224, 224) ${NORMALIZED.toFixed(2)}\n`);
  expectHealthy(t, await run('venv/bin/headrace doctor'));
  const left = await run('venv/bin/python -m pip uninstall -qy headrace; ls venv/bin venv/lib/*/site-packages');
  t.notMatch(left, 'headrace');
});

t.test('what they hold', { skip: withoutPackages }, async (t) => {
  const folder = scratchFolder(t);
  const { prefix, tool } = await fetchToolchain();
  await output('tar', ['-xzf', join(OUTPUT, FILES.tarball), '-C', folder]);
  await output(join(prefix, 'bin/python'), ['-m', 'zipfile', '-e', join(OUTPUT, FILES.wheel), folder]);
  const server = join(folder, 'package/server');
  const [node, addon] = [join(server, 'bin/node'), join(server, 'build/Release/headrace.node')];
  const all = readdirSync(server);
  t.equal(fingerprint(join(folder, 'headrace_server'), all), fingerprint(server, all), 'both have the same server');

  const code = async (kind: string) =>
    new Set((await output(join(prefix, 'bin/cuobjdump'), [`--list-${kind}`, addon])).match(/(?<=sm_)\d+/g));
  t.same(await code('elf'), new Set(['75', '80', '90', '100', '120']), 'kernels for Turing through Blackwell');
  t.same(await code('ptx'), new Set(['90']));

  const notices = readFileSync(join(server, 'NOTICES.txt'), 'utf8');
  for (const name of ['ffmpeg', 'libheif', 'libde265', 'libstdcxx']) {
    t.match(notices, new RegExp(`^${name} .*GPL.*\\n  Source: .*${FILES.sources}`, 'm'));
  }
  for (const name of ['nodejs', 'openssl', 'libjpeg-turbo', 'dav1d', 'cuda-cudart-static_linux-64', 'fastify']) {
    t.match(notices, new RegExp(`^${name} \\d`, 'm'));
  }
  t.notMatch(readdirSync(join(server, 'lib')).join(), /x26[45]|jbig|postproc/, 'no library under the GPL');
  t.match(readFileSync(join(server, 'lib/libavcodec.so.59'), 'latin1'), 'libavcodec license: LGPL version 2.1');
  t.match(await output('tar', ['-tf', join(OUTPUT, FILES.sources)]), /ffmpeg_.*\.orig\.tar.*libde265\/.*libheif\//s);
  await t.rejects(output('grep', ['-rlF', prefix, server]), { code: 1 }, "no file names the builder's toolchain");

  const importAll = `for (const name in require('./package.json').dependencies)
    if (fs.existsSync('node_modules/' + name)) import(name).then(() => console.log(name), () => console.log('FAILED', name))`;
  const imported = await output('env', ['-C', server, node, '-e', importAll]);
  t.match(imported, /^@kubernetes\/client-node$/m);
  t.notMatch(imported, 'FAILED', 'packages that load late have their own dependencies');

  for (const name of CODEC_TESTS) {
    const printed = output(node, [`build/tests/test/${name}.test.js`], { ...process.env, HEADRACE_ADDON: addon });
    const report = await printed.catch((error: Error & { stdout: string }) => error.stdout);
    t.match(report, /^# \{ total: \d+, pass: \d+(, skip: \d+)? \}$/m, `test/${name} passes on the bundled libraries`);
  }

  cpSync('build/Release/headrace.node', join(server, 'from-source.node'));
  t.throws(() => checkBinaries(tool('readelf'), server), /from-source.node needs libjpeg.so.62.*needs glibc 2\.3/);
});

t.test('the release workflow passes actionlint', async (t) => {
  const tools = await condaFolder('actionlint', ['actionlint', 'shellcheck']);
  if (!tools) return t.pass('actionlint', { skip: 'needs micromamba' });
  const args = ['-shellcheck', join(tools, 'bin/shellcheck'), '.github/workflows/release.yml'];
  t.equal(await output(join(tools, 'bin/actionlint'), args), '');
});
