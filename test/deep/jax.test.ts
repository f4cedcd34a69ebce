import t from 'tap';
import { clientPython, runPytest } from '../support/python-client.js';

const client = await clientPython({ jax: true });

t.test("DALI's iterator for JAX", { skip: client.skip }, (t) =>
  runPytest(t, client, 'clients/python/tests/test_dali_jax.py'),
);
