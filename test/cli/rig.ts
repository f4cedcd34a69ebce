import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { promisify } from 'node:util';
import type { Test } from 'tap';
import { packageRoot } from '../../src/base/files.js';
import { runCommand } from '../../src/cli/program.js';
import { ORIGINS_FILE } from '../../src/cli/run/origins.js';
import { Service } from '../support/service.js';

interface Options {
  env?: Record<string, string>;
  stdin?: string;
  isTTY?: boolean;
  /** What writing to stdout fails with. */
  stdoutError?: string;
}

/** Runs a command in this process. Words are parted by spaces, unless they come as a list. */
export async function headrace(words: string | string[], { env = {}, stdin = '', isTTY, stdoutError }: Options = {}) {
  const seen = { stdout: '', stderr: '', builds: 0 };
  const output = (name: 'stdout' | 'stderr', code?: string) => {
    const write = (chunk: Buffer, _: string, done: (error?: Error) => void) => {
      seen[name] += chunk.toString();
      done(code === undefined ? undefined : Object.assign(new Error(code), { code }));
    };
    return Object.assign(new Writable({ write }), { isTTY });
  };
  const host = {
    stdin: Readable.from([Buffer.from(stdin)]),
    stdout: output('stdout', stdoutError),
    stderr: output('stderr'),
    env: { HEADRACE_ADDON: process.env.HEADRACE_ADDON, HEADRACE_STATE_DIR: 'state', HEADRACE_DEVICE: 'cpu', ...env },
  };
  const argv = typeof words === 'string' ? words.split(' ') : words;
  const code = await runCommand(argv, host, async () => void seen.builds++);
  return { ...seen, code, json: (argv.includes('--json') ? JSON.parse(seen.stdout) : {}) as Record<string, unknown> };
}

/** Runs a command in a process of its own, after the shell's commands in `before`. It rejects unless that exits with 0. */
export function spawned(words: string, env: Record<string, string> = {}, before = '') {
  const command = [process.execPath, join(packageRoot, 'scripts/image/headrace.js'), ...words.split(' ')];
  const own = { HEADRACE_ADDON: process.env.HEADRACE_ADDON, HEADRACE_STATE_DIR: 'state', HEADRACE_DEVICE: 'cpu' };
  return promisify(execFile)('/bin/sh', ['-c', `${before}\nexec "$@"`, 'sh', ...command], { env: { ...own, ...env } });
}

export function write(files: Record<string, string | Uint8Array | object>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
  }
}

/** Makes a new folder with these files the current one, until the test ends. */
export function enter(t: Test, files: Parameters<typeof write>[0] = {}): void {
  const [before, folder] = [process.cwd(), mkdtempSync(join(tmpdir(), 'headrace-cli-'))];
  process.chdir(folder);
  t.teardown(() => {
    process.chdir(before);
    rmSync(folder, { recursive: true });
  });
  write(files);
}

/** Without a folder's record of what made its results. */
export const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== ORIGINS_FILE)
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .sort();

/** A hash of each file. */
export const contentsOf = (folder: string) =>
  Object.fromEntries(filesIn(folder).map((file) => [file, hash('sha1', readFileSync(join(folder, file)))]));

/** A server whose data root is the current folder, and the command line as its client. */
export async function served(t: Test, flags: Record<string, string> = {}) {
  const service = await Service.start(t, { 'state-dir': join(process.cwd(), 'state'), 'data-roots': '.', ...flags });
  const url = `http://127.0.0.1:${service.port}`;
  const cli: typeof headrace = (words, options) =>
    headrace(words, { ...options, env: { HEADRACE_URL: url, ...options?.env } });
  return { service, url, cli };
}

/** The URL of a stand-in for a server. */
export async function mock(t: Test, listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.teardown(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
