import { readFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { posix } from 'node:path';

/** A file's text, or undefined where it cannot be read. */
export type ReadText = (path: string) => string | undefined;

const readText: ReadText = (path) => {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
};

/** The folders of this process's cgroups and their ancestors, any of which may hold the tightest limit. */
function cgroupFolders(controller: 'memory' | 'cpu', read: ReadText): string[] {
  const groups = (read('/proc/self/cgroup') ?? '').split('\n').flatMap((line) => {
    const [, controllers, path] = /^\d+:([^:]*):(.*)$/.exec(line) ?? [];
    return controllers === undefined || path === undefined ? [] : [{ controllers: controllers.split(','), path }];
  });
  return (read('/proc/self/mountinfo') ?? '').split('\n').flatMap((line) => {
    const [mount = '', filesystem = ''] = line.split(' - ');
    const [, , , root = '', mountPoint = ''] = mount.split(' ');
    const [type, , options = ''] = filesystem.split(' ');
    const isV1 = type === 'cgroup' && options.split(',').includes(controller);
    if (!isV1 && type !== 'cgroup2') return [];
    const group = groups.find(({ controllers }) => controllers.includes(isV1 ? controller : ''));
    // A container sees a subtree of the hierarchy, which need not contain the path that /proc names.
    const steps = posix
      .relative(root, group?.path ?? root)
      .split('/')
      .filter(Boolean);
    if (steps[0] === '..') return [mountPoint];
    return [mountPoint, ...steps.map((_, depth) => posix.join(mountPoint, ...steps.slice(0, depth + 1)))];
  });
}

/** "No limit" is written as `max` or `-1`, or the file is absent. */
function tightest(limits: number[]): number {
  return Math.min(...limits.filter((limit) => limit > 0));
}

/** The most memory that this process can hold before the kernel ends it. */
export function memoryLimitBytes(read = readText, physicalBytes = totalmem()): number {
  const limits = cgroupFolders('memory', read).map((folder) =>
    Number(read(`${folder}/memory.max`) ?? read(`${folder}/memory.limit_in_bytes`)),
  );
  return tightest([physicalBytes, ...limits]);
}

/** How many threads can run at once: the affinity mask, capped by the CPU quota rounded up. */
export function cpuCount(read = readText, allowedCpus = availableParallelism()): number {
  const quotas = cgroupFolders('cpu', read).map((folder) => {
    const [quota, period] = read(`${folder}/cpu.max`)?.split(' ') ?? [
      read(`${folder}/cpu.cfs_quota_us`),
      read(`${folder}/cpu.cfs_period_us`),
    ];
    return Math.ceil(Number(quota) / Number(period));
  });
  return tightest([allowedCpus, ...quotas]);
}
