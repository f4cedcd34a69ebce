import t from 'tap';
import { runExamples } from './examples.js';
import { pages } from './pages.js';

await runExamples(t, pages, { deep: false, pythonBin: undefined });
