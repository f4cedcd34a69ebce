import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import type { Test } from 'tap';
import { packageRoot } from '../../src/base/files.js';
import { spawnServer } from './process.js';
import { dataFolder } from './readers.js';

const CALLS = { open: 1, read: 2, list: 4 };
/** The layout of the plan in mount-faults.c. */
const PLAN = { bytes: 4096, calls: 4, failed: 16, prefix: 20 };

export interface MountFault {
  /** Such as EIO. On `open`, ENOENT and EACCES play a mount that has gone, or that refuses everything. Without it, the calls hang. */
  errno?: keyof typeof constants.errno;
  /** By default, all of them. */
  on?: (keyof typeof CALLS)[];
  /** How the paths begin, within the data root. By default, all of it. */
  under?: string;
  /** How many of those calls still succeed first. */
  after?: number;
  /** By default they fail until `heal`. */
  times?: number;
}

/**
 * A server in a process of its own, with a data root whose system calls fail on demand. It gives up after three tries,
 * unless `env` says otherwise.
 */
export async function serveFaultyMount(t: Test, env: Record<string, string> = {}, moreRoots: string[] = []) {
  const [data, own] = [dataFolder(t), dataFolder(t)];
  const [shim, plan] = [join(own.root, 'faults.so'), own.write('plan', Buffer.alloc(PLAN.bytes))];
  execFileSync('cc', ['-shared', '-fPIC', '-o', shim, join(packageRoot, 'test/support/mount-faults.c'), '-ldl']);
  const server = await spawnServer(t, {
    LD_PRELOAD: [process.env.LD_PRELOAD, shim].join(' '),
    MOUNT_FAULTS_PLAN: plan,
    HEADRACE_DATA_ROOTS: [data.root, ...moreRoots].join(),
    HEADRACE_STATE_DIR: join(own.root, 'state'),
    HEADRACE_STORAGE_TRIES: '3',
    ...env,
  });

  const heal = () => writeFileSync(plan, Buffer.alloc(PLAN.failed), { flag: 'r+' });
  /** Takes the place of the fault before it. */
  const fail = ({ errno, on = ['open', 'read', 'list'], under = '', after = 0, times = 2 ** 30 }: MountFault) => {
    const bytes = Buffer.alloc(PLAN.bytes);
    [errno ? constants.errno[errno] : 0, 0, after, times].forEach((value, at) => bytes.writeInt32LE(value, 4 * at));
    bytes.write(join(data.root, under), PLAN.prefix);
    heal();
    writeFileSync(plan, bytes, { flag: 'r+' });
    // The calls come last, so that the server never acts on half a plan.
    bytes.writeInt32LE(
      on.reduce((mask, call) => mask | CALLS[call], 0),
      PLAN.calls,
    );
    writeFileSync(plan, bytes.subarray(0, PLAN.calls + 4), { flag: 'r+' });
  };
  /** The calls that the last fault has failed so far. */
  const failed = () => readFileSync(plan).readInt32LE(PLAN.failed);
  return { ...data, ...server, port: Number(server.address.split(':')[1]), fail, heal, failed };
}
