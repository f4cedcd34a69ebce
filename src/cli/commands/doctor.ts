import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, opendir, rm, rmdir, statfs } from 'node:fs/promises';
import { tmpdir, totalmem } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { packageRoot, version } from '../../base/files.js';
import { formatBytes, nearest } from '../../errors/wording.js';
import { loadSettings, settingList, type Settings } from '../../settings.js';
import { cpuCount, memoryLimitBytes } from '../../settings/system-limits.js';
import { connect, type Context } from '../context.js';
import { check, type Check, fault, type Finding, ok, warning } from '../doctor/check.js';
import { EXIT, faultOf, reasonOf } from '../failure.js';
import { aligned, count } from '../layout.js';
import type { Line, Outcome } from '../terminal.js';

/** Docker gives 64 MiB, which is under two batches of `classify`. */
const LEAST_SHARED_BYTES = 256 * 2 ** 20;
/** For Node, sockets and codecs. */
const BYTES_OUTSIDE_POOLS = 128 * 2 ** 20;

async function freeBytesIn(folder: string): Promise<number> {
  try {
    await rmdir(await mkdtemp(join(folder, '.headrace-')));
  } catch (error) {
    throw new Error(`${folder} cannot be written: ${reasonOf(error)}`, { cause: error });
  }
  const { bavail, bsize } = await statfs(folder);
  return bavail * bsize;
}

function node(): Finding {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  const detail = `${process.version} on ${process.platform} ${process.arch}`;
  const isRecent = major > 20 || (major === 20 && minor >= 19);
  return isRecent && process.platform === 'linux' ? ok(detail) : fault(detail, 'Use Node 20.19 or later, on Linux.');
}

/** The server passes over a misspelt variable in silence. */
function variables(env: NodeJS.ProcessEnv): Finding {
  const known = settingList.map(({ variable }) => variable.replace('HEADRACE_', ''));
  const given = Object.keys(env).flatMap((key) => /^HEADRACE_(.+)/.exec(key)?.[1] ?? []);
  for (const name of given.filter((each) => !known.includes(each) && !['URL', 'TOKEN'].includes(each))) {
    const meant = nearest(name, known);
    if (meant !== undefined && Math.abs(meant.length - name.length) <= 2) {
      return warning(`HEADRACE_${name} is no setting`, `Did you mean HEADRACE_${meant}?`);
    }
  }
  return ok(`${count(given.filter((name) => known.includes(name)).length, 'variable')} set`);
}

function limits({ hostMemoryLimit }: Settings): Finding {
  const limit = memoryLimitBytes();
  const memory = `${formatBytes(limit)} of memory${limit < totalmem() ? ' (cgroup)' : ''}`;
  const detail = `${count(cpuCount(), 'CPU')}, ${memory}; the pools may take ${formatBytes(hostMemoryLimit)}`;
  if (hostMemoryLimit + BYTES_OUTSIDE_POOLS <= limit) return ok(detail);
  return fault(
    detail,
    'Lower HEADRACE_HOST_MEMORY_LIMIT or raise the limit, or the kernel will end the server under load.',
  );
}

async function sharedMemory(): Promise<Finding> {
  const remedy = 'For clients on this host, mount a larger, writable /dev/shm: with Docker, --shm-size=2g.';
  try {
    const free = await freeBytesIn('/dev/shm');
    const detail = `/dev/shm is writable, with ${formatBytes(free)} free`;
    return free < LEAST_SHARED_BYTES ? warning(detail, remedy) : ok(detail);
  } catch (error) {
    return warning(reasonOf(error), remedy);
  }
}

async function stateFolder({ stateDir }: Settings): Promise<Finding> {
  let folder = resolve(stateDir, 'pipelines');
  while (!existsSync(folder)) folder = dirname(folder);
  return ok(
    `${stateDir} ${existsSync(stateDir) ? 'is writable' : 'can be made'}, with ${formatBytes(await freeBytesIn(folder))} free`,
  );
}

async function dataRoot(root: string): Promise<Finding> {
  if (root.includes('://')) return ok(`${root} is remote, and was not tried`);
  try {
    await (await opendir(root)).close();
    return ok(`${root} is readable`);
  } catch (error) {
    throw new Error(`${root} cannot be read: ${reasonOf(error)}`, { cause: error });
  }
}

async function systemChecks(env: NodeJS.ProcessEnv): Promise<Check[]> {
  let settings: Settings | undefined;
  const checks = [
    { name: 'node', ...node() },
    await check('settings', 'Correct that variable; "headrace serve --help" lists them.', () => {
      settings = loadSettings(env);
      return variables(env);
    }),
    { name: 'shared memory', ...(await sharedMemory()) },
  ];
  const valid = settings;
  if (!valid) return checks;
  const roots = valid.dataRoots.map((root) =>
    check('data root', "Mount it for the server's user, or correct HEADRACE_DATA_ROOTS.", () => dataRoot(root)),
  );
  return [
    ...checks,
    { name: 'limits', ...limits(valid) },
    await check('state folder', 'Set HEADRACE_STATE_DIR to a writable folder.', () => stateFolder(valid)),
    ...(await Promise.all(roots)),
    ...(roots.length > 0 ? [] : [{ name: 'data root', ...ok("none; a server's readers need HEADRACE_DATA_ROOTS") }]),
  ];
}

const DEADLINE_SECONDS = 120;

/** Tries the engine in a process of its own, since a damaged addon or driver may crash or hang whoever loads it. */
async function engineChecks(env: NodeJS.ProcessEnv): Promise<Check[]> {
  let folder: string | undefined;
  const scratch = await check('temporary folder', 'Set TMPDIR to a writable folder.', async () =>
    ok((folder = await mkdtemp(join(tmpdir(), 'headrace-')))),
  );
  if (folder === undefined) return [scratch];
  try {
    const child = fork(join(packageRoot, 'dist/cli/doctor/probe.js'), {
      env: { ...env, TMPDIR: folder },
      execArgv: [],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      timeout: DEADLINE_SECONDS * 1000,
      killSignal: 'SIGKILL',
    });
    const checks: Check[] = [];
    child.on('message', (found: Check) => checks.push(found));
    await once(child, 'close');
    if (child.exitCode === 0) return checks;
    const how = child.killed ? `hung for ${DEADLINE_SECONDS} s` : `ended with ${child.signalCode ?? child.exitCode}`;
    const when = checks.length === 0 ? 'as it loaded' : `after the check of ${checks.at(-1)?.name}`;
    const remedy = existsSync(join(packageRoot, 'CMakeLists.txt'))
      ? `Delete ${join(packageRoot, 'build')}, so that "headrace serve" builds it again, and try nvidia-smi.`
      : 'Install the package again, and try nvidia-smi.';
    return [...checks, { name: 'engine', ...fault(`It ${how} ${when}`, remedy) }];
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

const TONES = { warning: 'yellow', fault: 'red' } as const;

async function server(context: Context): Promise<Finding> {
  try {
    const client = await connect(context);
    const [ready, { pipelines, unloaded = [] }] = [await client.ready(), await client.list()];
    const hardware = ready.gpus.map(({ name }) => name).join(', ') || 'the CPU';
    const detail = `${client.url} is version ${ready.version}, on ${hardware}, with ${count(pipelines.length, 'pipeline')}`;
    if (unloaded[0]) return warning(`${detail}; ${unloaded[0].name} did not load`, unloaded[0].reason);
    return ready.version === version
      ? ok(detail)
      : warning(detail, `This command is version ${version}. Upgrade the older.`);
  } catch (error) {
    // Such a message ends in its remedy.
    const { detail } = faultOf(error);
    const [, cause = detail, remedy = 'Check --url and --token.'] = /^(.*)\. ([A-Z].*)$/s.exec(detail) ?? [];
    return fault(cause, remedy);
  }
}

function linesOf(checks: Check[]): Line[] {
  const rows = aligned(checks.map(({ status, name, detail }) => [status, name, detail]));
  return checks.flatMap((check, at): Line[] => {
    const text = rows[at] ?? '';
    return check.status === 'ok' ? [text] : [{ text, tone: TONES[check.status] }, `  → ${check.remedy}`];
  });
}

export async function doctor(context: Context): Promise<Outcome> {
  const { env } = context.host;
  context.terminal.status('Checking…');
  const checks = [...(await systemChecks(env)), ...(await engineChecks(env))];
  if (context.url !== undefined) checks.push({ name: 'server', ...(await server(context)) });
  const isHealthy = checks.every(({ status }) => status !== 'fault');
  return { document: { checks }, lines: linesOf(checks), exitCode: isHealthy ? EXIT.ok : EXIT.unhealthy };
}
