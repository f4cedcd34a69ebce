import t from 'tap';
import { loadAddon, startEngine } from '../../src/addon/load.js';
import { loadSettings } from '../../src/settings.js';

t.test('settings', async (t) => {
  t.match(loadSettings({ HEADRACE_PORT: '' }), { host: '127.0.0.1', port: 8000, maxFrameBytes: 2 ** 28 });
  t.equal(loadSettings({ HEADRACE_PORT: '1' }, { port: '2' }).port, 2);
  const sizes = ['2Gi', '1.5 MiB', '2G', '4096'].map((size) => loadSettings({}, { 'host-memory-limit': size }));
  t.same(
    sizes.map(({ hostMemoryLimit }) => hostMemoryLimit),
    [2 ** 31, 1.5 * 2 ** 20, 2e9, 4096],
  );
  t.throws(() => loadSettings({ HEADRACE_GPU_MEMORY_LIMIT: 'lots' }), /HEADRACE_GPU_MEMORY_LIMIT must be a size/);
  t.throws(() => loadSettings({}, { device: 'tpu' }), /--device must be one of auto, cpu, gpu/);
  t.throws(() => loadSettings({ HEADRACE_HOST: '0.0.0.0' }), /not a loopback address/);
  t.equal(loadSettings({ HEADRACE_HOST: '::', HEADRACE_ALLOW_UNAUTHENTICATED: 'true' }).host, '::');
  t.equal(loadSettings({ HEADRACE_HOST: '::', HEADRACE_ADMIN_TOKENS: 'secret' }).host, '::');
  t.throws(() => loadSettings({ HEADRACE_API_TOKENS: 'my secret' }), /^HEADRACE_API_TOKENS must be tokens(?!.*secret)/);
  t.throws(() => loadSettings({ HEADRACE_TLS_CERT: 'cert.pem' }), /must be set together/);
});

t.test('gpu is never a silent fallback', async (t) => {
  const start = (device: string) => startEngine(loadAddon(), loadSettings({}, { device }));
  if (start('auto').gpus.length > 0) t.ok(start('gpu').gpus.length);
  else t.throws(() => start('gpu'), /HEADRACE_DEVICE=gpu/);
});
