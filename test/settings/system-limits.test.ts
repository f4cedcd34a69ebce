import t from 'tap';
import { cpuCount, memoryLimitBytes } from '../../src/settings/system-limits.js';

const GIB = 2 ** 30;
const reader = (files: Record<string, string>) => (path: string) => files[path];

t.test('cgroup v2: the tightest of the nested groups holds', async (t) => {
  const read = reader({
    '/proc/self/cgroup': '0::/pods/web/main\n',
    '/proc/self/mountinfo': '30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n',
    '/sys/fs/cgroup/pods/memory.max': `${8 * GIB}\n`,
    '/sys/fs/cgroup/pods/web/memory.max': `${2 * GIB}\n`,
    '/sys/fs/cgroup/pods/web/main/memory.max': 'max\n',
    '/sys/fs/cgroup/pods/web/cpu.max': 'max 100000\n',
    '/sys/fs/cgroup/pods/web/main/cpu.max': '250000 100000\n',
  });
  t.equal(memoryLimitBytes(read, 64 * GIB), 2 * GIB);
  t.equal(memoryLimitBytes(read, GIB), GIB, 'unless the machine is smaller');
  t.equal(cpuCount(read, 16), 3);
  t.equal(cpuCount(read, 2), 2, 'unless the affinity mask is smaller');
});

t.test('cgroup v1 in a container, which mounts its own group as the root', async (t) => {
  const read = reader({
    '/proc/self/cgroup': '5:memory:/docker/abc/job\n4:cpu,cpuacct:/elsewhere\n3:cpuset:/\n',
    '/proc/self/mountinfo': [
      '40 30 0:30 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory',
      '41 30 0:31 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct',
    ].join('\n'),
    '/sys/fs/cgroup/memory/memory.limit_in_bytes': '9223372036854771712\n',
    '/sys/fs/cgroup/memory/job/memory.limit_in_bytes': `${GIB}\n`,
    '/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us': '50000\n',
    '/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us': '100000\n',
  });
  t.equal(memoryLimitBytes(read, 64 * GIB), GIB);
  t.equal(cpuCount(read, 16), 1);
});

t.test('without a limit, the machine is the limit', async (t) => {
  const read = reader({
    '/proc/self/cgroup': '4:cpu:/\n',
    '/proc/self/mountinfo': '41 30 0:31 / /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu',
    '/sys/fs/cgroup/cpu/cpu.cfs_quota_us': '-1\n',
    '/sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
  });
  t.equal(cpuCount(read, 16), 16);
  t.equal(memoryLimitBytes(reader({}), 64 * GIB), 64 * GIB);
});
