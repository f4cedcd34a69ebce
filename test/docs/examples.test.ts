import t from 'tap';
import { clientPython } from '../support/python-client.js';
import { runExamples } from './examples.js';
import { pages } from './pages.js';

const python = await clientPython();

await runExamples(t, pages, { deep: false, pythonFor: () => python });
