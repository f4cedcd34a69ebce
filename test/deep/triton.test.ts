import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { packageRoot } from '../../src/base/files.js';
import { Service } from '../support/service.js';
import { tritonPython } from '../support/triton-client.js';

const { skip, python } = await tritonPython();

t.test("Triton's own client changes only its URL", { skip }, async (t) => {
  const service = await Service.start(t, { 'register-shared-memory': 'on' });
  const script = join(packageRoot, 'test/deep/triton_client.py');
  const { stderr } = await promisify(execFile)(python, ['-I', script, `127.0.0.1:${service.port}`]);
  t.match(stderr, /Ran [1-9]\d* tests.*\nOK\n/s);
  await service.drains(t);
});

t.test('so does its gRPC client', { skip }, async (t) => {
  const service = await Service.start(t, {
    'register-shared-memory': 'on',
    'grpc-port': '0',
    'max-frame-bytes': '32Mi',
  });
  const addresses = [service.port, service.grpcPort].map((port) => `127.0.0.1:${port}`);
  const { stderr } = await promisify(execFile)(python, [
    '-I',
    join(packageRoot, 'test/deep/triton_grpc.py'),
    ...addresses,
  ]);
  t.match(stderr, /Ran [1-9]\d* tests.*\nOK\n/s);
  await service.drains(t);
});
