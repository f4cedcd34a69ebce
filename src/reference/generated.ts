// Only "npm run generate" and the tests load this file, so it and its generators may use development packages.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { format } from 'prettier';
import { loadAddon } from '../addon/load.js';
import { buildApp } from '../app.js';
import { packageRoot, replaceFile } from '../base/files.js';
import { allOperators } from '../engine/compile.js';
import { loadSettings } from '../settings.js';
import type { OpenApiDocument } from './openapi.js';
import { daliPage } from './pages/dali-operators.js';
import { errorsPage } from './pages/errors.js';
import { limitsPage } from './pages/limits.js';
import { operatorsPage } from './pages/operators.js';
import { processorsPage } from './pages/processors.js';
import { settingsPage } from './pages/settings.js';
import { pythonBuilder } from './python-builder.js';
import { specFileSchema } from './spec-schemas.js';
import { typescriptApi, typescriptOperators } from './typescript-client.js';

const asJson = (value: object) => format(JSON.stringify(value), { parser: 'json', printWidth: 120 });

/** The files that derive from the schemas, by their paths in the package. */
export async function generatedFiles(): Promise<Record<string, string>> {
  const stateDir = await mkdtemp(join(tmpdir(), 'headrace-'));
  try {
    const app = await buildApp(loadSettings({}, { 'state-dir': stateDir, device: 'cpu', 'log-level': 'silent' }));
    await app.ready();
    const openapi = await asJson(app.swagger());
    await app.close();
    const operators = allOperators(loadAddon());
    const python = pythonBuilder(operators);
    return {
      'openapi/openapi.json': openapi,
      'clients/typescript/src/generated/api.ts': await typescriptApi(JSON.parse(openapi) as OpenApiDocument),
      'clients/typescript/src/generated/operators.ts': typescriptOperators(operators),
      'clients/python/headrace/fn.py': python.fn,
      'clients/python/headrace/math.py': python.math,
      'openapi/spec.schema.json': await asJson(specFileSchema(operators)),
      'docs/operators.md': operatorsPage(operators),
      'docs/dali-operators.md': daliPage(operators),
      'docs/transformers-processors.md': processorsPage(),
      'docs/settings.md': settingsPage(),
      'docs/errors.md': errorsPage(),
      'docs/limits.md': limitsPage(),
    };
  } finally {
    await rm(stateDir, { recursive: true });
  }
}

export async function writeGeneratedFiles(): Promise<void> {
  for (const [path, text] of Object.entries(await generatedFiles())) await replaceFile(join(packageRoot, path), text);
}
