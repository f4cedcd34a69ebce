// buildah builds the Dockerfile from the prebuilt package. It needs no container engine, and no registry: debootstrap
// makes the base. Each image then runs as its own settings say, in the namespaces that a container would have.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import t, { type Test } from 'tap';
import { OUTPUT } from '../../scripts/package/archives.js';
import { cacheFolder } from '../../scripts/setup/files.js';
import { ensureSystemPackages, program } from '../../scripts/setup/system-packages.js';
import { clip } from '../support/clips.js';
import { png, samplesIn, valuesOf } from '../support/inputs.js';
import { output, scratchFolder, withoutPackages, withoutRoot } from '../support/prebuilt.js';
import { parseBatch } from '../support/readers.js';

interface Settings {
  User: string;
  Env: string[];
  Entrypoint: string[];
  Cmd: string[];
  Volumes: Record<string, object>;
}

async function debianRoot(): Promise<string> {
  const root = cacheFolder('bookworm');
  if (!existsSync(root)) {
    await output('debootstrap', ['--variant=minbase', 'bookworm', `${root}.next`]);
    await output('sh', ['-c', 'rm "$0".next/var/cache/apt/archives/*.deb && mv "$0.next" "$0"', root]);
  }
  return root;
}

/** Gives a way to build a target, with a store of images that ends with the test. */
async function builder(t: Test) {
  const folder = scratchFolder(t);
  await ensureSystemPackages([program('debootstrap'), program('buildah')]);
  const storage = ['--root', join(folder, 'images'), '--runroot', join(folder, 'run')];
  const buildah = async (...args: string[]) => (await output('buildah', [...storage, ...args])).trim();
  t.teardown(() => buildah('rm', '--all'));
  const base = await buildah('from', 'scratch');
  await buildah('copy', base, await debianRoot(), '/');
  await buildah('commit', '--rm', base, 'localhost/base');
  return async (target: string) => {
    const given = ['--build-arg', 'BASE_IMAGE=localhost/base', '--build-context', `package=${OUTPUT}`];
    await buildah('build', '--isolation', 'chroot', '--pull-never', ...given, '--target', target, '--tag', target, '.');
    const { OCIv1 } = JSON.parse(await buildah('inspect', '--type', 'image', target)) as {
      OCIv1: { config: Settings };
    };
    return { settings: OCIv1.config, root: await buildah('mount', await buildah('from', '--pull-never', target)) };
  };
}

/** Starts a command as process 1, on a read-only root with the image's volume. The mounts end with it. */
function contained({ root, settings }: { root: string; settings: Settings }, command: string[], env: object = {}) {
  const state = join(root, ...Object.keys(settings.Volumes));
  const script = `
    mount --bind "$1" "$1" && mount --bind "$2" "$2" && mount -t proc proc "$1/proc" && mount --rbind /dev "$1/dev" &&
    mount -o remount,bind,ro "$1" && root=$1 && shift 2 && exec chroot --userspec=${settings.User} "$root" "$@"`;
  const all = [...settings.Env, ...Object.entries(env).map((pair) => pair.join('='))];
  const args = ['--mount', '--pid', '--kill-child', 'sh', '-c', script, 'sh', root, state, 'env', '-i', ...all];
  return spawn('unshare', [...args, ...command], { stdio: ['ignore', 'pipe', 'pipe'] });
}

const SERVING = { HEADRACE_HOST: '127.0.0.1', HEADRACE_PORT: 0, HEADRACE_GRPC_PORT: 0, HEADRACE_API_TOKENS: 'secret' };

t.test('the images serve from a read-only root', { skip: withoutPackages || withoutRoot }, async (t) => {
  const build = await builder(t);
  const image = await build('cpu');
  const { root, settings } = image;
  const printed = (script: string) => text(contained(image, ['sh', '-c', script]).stdout);

  t.match(await printed('id -u; node --version'), /^10001\nv24\./, "the chart's test finds Node");
  const writable = 'find / \\( -path /proc -o -path /dev \\) -prune -o -type d -writable -print 2>/dev/null';
  t.equal(await printed(writable), '/var/lib/headrace\n');
  for (const path of ['usr/bin/g++', 'opt/headrace/src', 'headrace.tgz']) {
    t.notOk(existsSync(join(root, path)), `no ${path}`);
  }
  t.ok(existsSync(join(root, 'opt/headrace/NOTICES.txt')));

  mkdirSync(join(root, 'data'));
  writeFileSync(join(root, 'data/a.mp4'), clip('h264.mp4'));
  writeFileSync(join(root, 'data/clips.txt'), 'a.mp4 7\n');
  const command = [...settings.Entrypoint, ...settings.Cmd];
  const server = contained(image, command, { ...SERVING, HEADRACE_DATA_ROOTS: '/data' });
  server.stderr.pipe(process.stderr);
  t.teardown(() => server.kill('SIGKILL'));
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

  process.kill(parseInt(readFileSync(`/proc/${server.pid}/task/${server.pid}/children`, 'utf8')), 'SIGTERM');
  t.same(await once(server, 'exit'), [0, null], 'the init passes the signal on');

  const killsItself = ['node', '-e', "process.kill(process.pid, 'SIGKILL')"];
  const ending = (line: string[]) => once(contained(image, line), 'exit');
  t.same(await ending(killsItself), [0, null], "as process 1, a shutdown's last resort does nothing");
  const init = settings.Entrypoint.slice(0, -1);
  t.same(await ending([...init, ...killsItself]), [128 + 9, null], 'under the init, it ends the container');

  // No driver is mounted in it, also on a host that has one.
  const withoutGpu = contained(await build('gpu'), command, SERVING);
  const [said, logged, [status]] = await Promise.all([
    text(withoutGpu.stdout),
    text(withoutGpu.stderr),
    once(withoutGpu, 'exit') as Promise<[number]>,
  ]);
  t.equal(status, 1, 'the gpu target does not fall back to the CPU');
  t.match(said + logged, /HEADRACE_DEVICE=gpu: .*no NVIDIA driver for CUDA 13/);
});
