import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { Test } from 'tap';
import { condaFolder } from '../../scripts/setup/conda.js';
import { freePorts } from './loopback.js';
import { until } from './service.js';

const folder = await condaFolder('mediamtx', ['mediamtx']);

/** For tap's `skip` option. Under CI nothing is skipped, and the start fails instead. */
export const withoutCamera = folder === undefined && !process.env.CI && 'MediaMTX could not be had from conda-forge';

const isListening = (port: number) =>
  new Promise<boolean>((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });

/** MediaMTX on loopback, to which ffmpeg plays files in a loop, each under its name in `home`. Reading takes a password. */
export async function rtspCamera(t: Test, home: string, files: string[], login: { user: string; pass: string }) {
  const [port = 0, securePort = 0] = await freePorts(2);
  const certificate =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera -keyout key -out crt';
  const names = '-addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', `${certificate} ${names}`.split(' '), { cwd: home, stdio: 'ignore' });
  const settings = {
    ...{ logLevel: 'error', rtmp: false, hls: false, webrtc: false, srt: false, rtspTransports: ['tcp'] },
    ...{ rtspAddress: `127.0.0.1:${port}`, rtspsAddress: `127.0.0.1:${securePort}`, rtspAuthMethods: ['digest'] },
    ...{ rtspEncryption: 'optional', rtspServerKey: 'key', rtspServerCert: 'crt', paths: { all_others: {} } },
    authInternalUsers: [
      { user: 'any', permissions: [{ action: 'publish' }] },
      { ...login, permissions: [{ action: 'read' }] },
    ],
  };
  writeFileSync(join(home, 'mediamtx.yml'), JSON.stringify(settings));

  const children: { child: ChildProcess; exited: Promise<unknown> }[] = [];
  const launch = (program: string, line: string) => {
    const child = spawn(program, line.split(' '), { cwd: home, stdio: 'ignore' });
    children.push({ child, exited: once(child, 'exit') });
  };
  const start = async () => {
    if (folder === undefined) throw new Error('MediaMTX could not be had from conda-forge.');
    launch(join(folder, 'bin', 'mediamtx'), 'mediamtx.yml');
    await until('MediaMTX listens', () => isListening(port));
    const inputs = files.map((name) => `-re -stream_loop -1 -i ${name}`);
    const outputs = files.map(
      (name, index) =>
        `-map ${index} -c copy -strict experimental -f rtsp -rtsp_transport tcp rtsp://127.0.0.1:${port}/${name}`,
    );
    launch('ffmpeg', ['-nostdin', ...inputs, ...outputs].join(' '));
  };
  const kill = () => children.forEach(({ child }) => child.kill('SIGKILL'));
  const stop = async () => {
    kill();
    await Promise.all(children.splice(0).map(({ exited }) => exited));
  };
  process.once('exit', kill);
  t.teardown(stop);
  return { port, securePort, certificate: join(home, 'crt'), start, stop };
}
