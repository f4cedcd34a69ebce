import { existsSync } from 'node:fs';
import { mkdtemp, opendir, rmdir, statfs } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { loadSettings, settingList, type Settings } from '../../settings.js';
import { cpuCount, memoryLimitBytes } from '../../settings/system-limits.js';
import { formatBytes, nearest } from '../../wording.js';
import { reasonOf } from '../failure.js';
import { count } from '../layout.js';
import { type Check, check, fault, type Finding, ok, warning } from './check.js';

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

export async function systemChecks(env: NodeJS.ProcessEnv): Promise<Check[]> {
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
