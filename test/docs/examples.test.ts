import { dirname } from 'node:path';
import t from 'tap';
import { clientPython } from '../support/python-client.js';
import { runExamples } from './examples.js';
import { pages } from './pages.js';

const { python, env, skip } = await clientPython();
await runExamples(t, pages, { deep: false, pythonBin: skip ? undefined : dirname(python), env });
