// No container engine is needed: the Dockerfile's runtime stage is replayed in a clean Debian root.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import t from 'tap';
import { condaFolder } from '../../scripts/setup/conda.js';
import { ensureSystemPackages, program } from '../../scripts/setup/system-packages.js';
import { lastOf, stage, variables } from '../deploy/dockerfile.js';
import { clip } from '../support/clips.js';
import { png, samplesIn, valuesOf } from '../support/inputs.js';
import { parseBatch } from '../support/readers.js';

/** conda-forge's Node would look for OpenSSL's file where it was first installed. */
const NODE_ENVIRONMENT = { PATH: '/opt/node/bin:/usr/sbin:/usr/bin', OPENSSL_CONF: '/opt/node/ssl/openssl.cnf' };
const [, nodeMajor = '', suite = ''] = /:(\d+)-(\w+)/.exec(variables('ARG').NODE_IMAGE ?? '') ?? [];
const steps = stage('cpu');
const run = (file: string, ...args: string[]) => execFileSync(file, args, { encoding: 'utf8', stdio: 'pipe' });

async function buildRoot(root: string): Promise<void> {
  await ensureSystemPackages([program('debootstrap')]);
  const node = await condaFolder(`node-${nodeMajor}`, [`nodejs=${nodeMajor}`]);
  if (!node) throw new Error(`Node ${nodeMajor} could not be had from conda-forge.`);
  chmodSync(root, 0o755);
  run('debootstrap', '--variant=minbase', suite, root);
  writeFileSync(join(root, 'etc/dpkg/dpkg.cfg.d/no-fsync'), 'force-unsafe-io\n');
  run('cp', '-a', node, join(root, 'opt/node'));
  // The same sources of packages as this host's.
  for (const file of ['/etc/hosts', '/etc/resolv.conf']) writeFileSync(join(root, file), readFileSync(file));
  for (const [word, rest] of steps) {
    const [from = '', to = ''] = rest.split(' ').slice(-2);
    if (word === 'RUN') run('chroot', root, 'sh', '-c', rest);
    if (word !== 'COPY') continue;
    if (rest.startsWith('--from=build-cpu')) run(process.execPath, 'scripts/image/stage.js', join(root, to));
    else cpSync(from, join(root, to));
  }
}

/** Starts a command as a container runtime would with a read-only root. The mounts end with it. */
function contained(root: string, command: string[], env: object = {}, namespaces: string[] = []) {
  const state = join(root, lastOf('VOLUME', steps));
  const script = `
    mount --bind "$1" "$1" && mount --bind "$2" "$2" && mount --rbind /proc "$1/proc" && mount --rbind /dev "$1/dev" &&
    mount -o remount,bind,ro "$1" && root=$1 && shift 2 && exec chroot --userspec=${lastOf('USER', steps)} "$root" "$@"`;
  // Through `env -i`, since tap adds its loaders to the environment of every child.
  const all = Object.entries({ ...NODE_ENVIRONMENT, ...variables('ENV', steps), ...env }).map((pair) => pair.join('='));
  const args = ['--mount', ...namespaces, 'sh', '-c', script, 'sh', root, state, 'env', '-i', ...all, ...command];
  return spawn('unshare', args, { stdio: ['ignore', 'pipe', 'inherit'] });
}

const skip = process.getuid?.() !== 0 && 'needs root, for debootstrap and chroot';

t.test('the runtime stage serves from a read-only root', { skip }, async (t) => {
  const root = mkdtempSync(join(tmpdir(), 'headrace-image-'));
  t.teardown(() => rmSync(root, { recursive: true, force: true }));
  await buildRoot(root);
  const output = async (script: string) =>
    Buffer.concat(await contained(root, ['sh', '-c', script]).stdout.toArray()).toString();

  // conda-forge's Node brings libraries of its own, which could stand in for a missing package.
  const linked = await output('ldd /opt/headrace/build/Release/headrace.node');
  t.match(linked, /libjpeg.* => \//);
  t.notMatch(linked, 'not found');
  t.match(await output('id -u; node --version'), new RegExp(`^10001\nv${nodeMajor}\\.`));
  const writable = 'find / \\( -path /proc -o -path /dev \\) -prune -o -type d -writable -print 2>/dev/null';
  t.equal(await output(writable), '/var/lib/headrace\n');
  for (const path of ['usr/bin/g++', 'opt/headrace/src', 'opt/headrace/node_modules/typescript']) {
    t.notOk(existsSync(join(root, path)), `no ${path}`);
  }
  const importAll = `for (const name in require('./package.json').dependencies)
    if (fs.existsSync('node_modules/' + name)) import(name).then(() => console.log(name), () => console.log('FAILED', name))`;
  const imported = await output(`cd /opt/headrace && node -e "${importAll}"`);
  t.match(imported, /^@kubernetes\/client-node$/m);
  t.notMatch(imported, 'FAILED', 'packages that load late have their own dependencies');

  mkdirSync(join(root, 'data'));
  writeFileSync(join(root, 'data/a.mp4'), clip('h264.mp4'));
  writeFileSync(join(root, 'data/clips.txt'), 'a.mp4 7\n');
  const command = ['ENTRYPOINT', 'CMD'].flatMap((word) => JSON.parse(lastOf(word, steps)) as string[]);
  const server = contained(root, command, {
    HEADRACE_HOST: '127.0.0.1',
    HEADRACE_PORT: '0',
    HEADRACE_GRPC_PORT: '0',
    HEADRACE_API_TOKENS: 'secret',
    HEADRACE_DATA_ROOTS: '/data',
  });
  t.teardown(() => server.kill('SIGTERM'));
  let url: string | undefined;
  for await (const line of createInterface(server.stdout)) if ((url = /http:\/\/[\d.:]+/.exec(line)?.[0])) break;
  server.stdout.resume();
  const call = async (method: string, path: string, body?: Buffer) => {
    const response = await fetch(url + path, { method, body, headers: { authorization: 'Bearer secret' } });
    const bytes = Buffer.from(await response.arrayBuffer());
    if (!response.ok) throw new Error(`${path}: ${bytes.toString()}`);
    return bytes;
  };

  const [tensor] = samplesIn(await call('POST', '/v1/pipelines/classify/run', png(320, 240, 200)));
  t.same(tensor?.shape, [3, 224, 224]);
  t.ok(tensor && Math.abs((valuesOf(tensor)[0] ?? 0) - (200 - 123.675) / 58.395) < 0.002, 'a normalized pixel');

  await call('PUT', '/v1/pipelines/video', readFileSync('examples/video.json'));
  const { outputs } = parseBatch(await call('POST', '/v1/pipelines/video/run'));
  t.same([outputs.out?.[0]?.shape, outputs.labels?.map(valuesOf)[0]], [[17, 256, 256, 3], [7]]);
  t.ok(new Set(outputs.out?.[0]?.data).size > 100, 'the frames hold a picture');

  server.kill('SIGTERM');
  t.same(await once(server, 'exit'), [0, null], 'the init passes the signal on');

  const init = command.slice(0, command.indexOf('node'));
  const killsItself = ['node', '-e', "process.kill(process.pid, 'SIGKILL')"];
  const asFirstProcess = (line: string[]) => once(contained(root, line, {}, ['--pid', '--fork']), 'exit');
  t.same(await asFirstProcess(killsItself), [0, null], "as process 1, a shutdown's last resort does nothing");
  t.same(await asFirstProcess([...init, ...killsItself]), [128 + 9, null], 'under the init, it ends the container');
});
