import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Test } from 'tap';
import { parse as parseYaml } from 'yaml';
import { ensureSystemPackages, program } from '../../scripts/setup/system-packages.js';
import { packageRoot } from '../../src/base/files.js';
import { withoutFfmpeg } from '../support/clips.js';
import { type ServerProcess, spawnServer } from '../support/process.js';
import { makeCheckout, makeInputs } from './inputs.js';
import { Interpreter, LANGUAGES } from './interpreter.js';
import type { Block, Page } from './pages.js';

const PARSERS: Partial<Record<string, (text: string) => unknown>> = { json: JSON.parse, yaml: parseYaml };

export interface Options {
  /** Whether to run the blocks that are marked `deep`. */
  deep: boolean;
  /** The Python that a block runs in, or has on its PATH. */
  pythonFor: (block: Block) => { skip: string | false; python: string; env: Record<string, string> };
  serverEnv?: Record<string, string>;
}

/** The pipeline specs within a document, such as a chart's values. */
function specsIn(value: unknown): object[] {
  if (typeof value !== 'object' || value === null) return [];
  return 'nodes' in value && 'outputs' in value ? [value] : Object.values(value).flatMap(specsIn);
}

async function expect(t: Test, answer: ReturnType<ServerProcess['request']>, status: number): Promise<void> {
  const { status: found, json } = await answer;
  t.equal(found, status, typeof json.detail === 'string' ? json.detail : `answers ${status}`);
}

async function validateSpecs(t: Test, server: ServerProcess, document: unknown): Promise<void> {
  t.type(document, 'object', 'it parses');
  for (const spec of specsIn(document)) {
    await expect(t, server.request('POST', '/v1/pipelines', { ...spec, name: 'from-the-manual' }), 201);
    await server.request('DELETE', 'from-the-manual');
  }
}

/** Leaves the pipelines that a new server has. */
async function reset(t: Test, server: ServerProcess): Promise<void> {
  const { pipelines } = (await server.request('GET', '/v1/pipelines')).json as { pipelines: { name: string }[] };
  for (const { name } of pipelines) await server.request('DELETE', name);
  await expect(t, server.request('PUT', 'classify', readFileSync(join(packageRoot, 'examples/classify.json'))), 201);
}

function reasonToSkip(block: Block, { deep, pythonFor }: Options): string | false {
  const { markers, language } = block;
  if (markers['not run'] !== undefined) return markers['not run'];
  if (markers.deep !== undefined && !deep) return `${markers.deep}; "npm run test:deep" runs it`;
  return language === 'python' && pythonFor(block).skip;
}

async function runPage(t: Test, page: Page, server: ServerProcess, checkout: string, options: Options): Promise<void> {
  const interpreters = new Map<string, Interpreter>();
  t.teardown(() => Promise.all([...interpreters.values()].map((interpreter) => interpreter.stop())));

  function interpreterFor(block: Block): Interpreter {
    const language = LANGUAGES[block.language];
    if (!language) throw new Error(`There is no way to run a block of "${block.language}". Mark output as "text".`);
    const { python, env } = options.pythonFor(block);
    const path = [join(packageRoot, 'test/docs/bin'), dirname(python), dirname(process.execPath), process.env.PATH];
    const own = {
      PATH: path.join(':'),
      HEADRACE_URL: `http://${server.address}`,
      HF_HUB_OFFLINE: '1',
      XDG_STATE_HOME: join(checkout, '.state'),
    };
    const key = `${language.extension} ${python}`;
    const interpreter =
      interpreters.get(key) ?? new Interpreter(language, checkout, { ...process.env, ...env, ...own });
    interpreters.set(key, interpreter);
    return interpreter;
  }

  for (const block of page.blocks) {
    const { file } = block.markers;
    if (block.language === 'text' && file === undefined) continue;
    await t.test(block.place, { skip: reasonToSkip(block, options) }, async (t) => {
      const code = block.code.replaceAll(/(localhost|127\.0\.0\.1):8000/g, server.address);
      const parse = PARSERS[block.language];
      if (file !== undefined) {
        mkdirSync(dirname(join(checkout, file)), { recursive: true });
        writeFileSync(join(checkout, file), `${code}\n`);
      }
      if (parse) await validateSpecs(t, server, parse(code));
      else if (file === undefined)
        await t.resolves(interpreterFor(block).run(code, options.deep ? 900 : 120), 'it runs');
    });
  }
}

/** Runs each page's blocks in order, as a reader would who has a fresh checkout and a new server. */
export async function runExamples(t: Test, pages: Page[], options: Options): Promise<void> {
  const skip = await withoutFfmpeg();
  if (skip) return void t.pass('the examples', { skip });
  await ensureSystemPackages([program('curl'), program('jq')]);
  const folder = mkdtempSync(join(tmpdir(), 'headrace-manual-'));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  const [inputs, checkout] = [join(folder, 'inputs'), join(folder, 'checkout')];
  makeInputs(inputs);
  makeCheckout(checkout, inputs, '');
  const server = await spawnServer(t, {
    ...options.serverEnv,
    HEADRACE_STATE_DIR: join(folder, 'state'),
    HEADRACE_DATA_ROOTS: join(checkout, 'data'),
  });

  const only = process.env.HEADRACE_TEST_PAGE ?? '';
  for (const page of pages.filter(({ path, blocks }) => blocks.length > 0 && path.includes(only))) {
    await t.test(page.path, async (t) => {
      await reset(t, server);
      makeCheckout(checkout, inputs, page.blocks.map(({ code }) => code).join());
      await runPage(t, page, server, checkout, options);
    });
  }
}
