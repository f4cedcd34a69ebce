import t from 'tap';
import { png } from '../support/inputs.js';
import { clientPython, runPytest } from '../support/python-client.js';
import { skipWithoutS3, startS3Server } from '../support/s3-server.js';

const client = await clientPython({ ray: true });

t.test('Ray Data, on a cluster of two nodes', { skip: client.skip || skipWithoutS3 }, async (t) => {
  const { put } = await startS3Server(t);
  await put('photos/100% café #7.png', png(8, 6, 7));
  await runPytest(t, client, 'test/deep/ray');
});
