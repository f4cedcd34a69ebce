// The compiler's checks and ESLint's on the same programs, so that each type is worked out once.
import { dirname, join } from 'node:path';
import { ESLint } from 'eslint';
import ts from 'typescript';
import { PACKAGE_ROOT } from '../setup/launch.js';

/** ESLint sees a file through the first that has it. */
const PROJECTS = ['clients/typescript/tsconfig.json', 'tsconfig.json', 'console/tsconfig.json'];

/** @param {string} project */
function programOf(project) {
  const path = join(PACKAGE_ROOT, project);
  const source = ts.readJsonConfigFile(path, (file) => ts.sys.readFile(file));
  const { fileNames, options, errors } = ts.parseJsonSourceFileConfigFileContent(
    source,
    ts.sys,
    dirname(path),
    {},
    path,
  );
  return ts.createProgram({ rootNames: fileNames, options, configFileParsingDiagnostics: errors });
}

const programs = PROJECTS.map(programOf);
const faults = programs.flatMap((program) => ts.getPreEmitDiagnostics(program));
const host = { getCanonicalFileName: String, getCurrentDirectory: () => PACKAGE_ROOT, getNewLine: () => '\n' };
process.stdout.write(ts.formatDiagnostics(faults, host));

const parserOptions = { projectService: false, programs };
const overrideConfig = { ignores: ['examples/**', 'helm/**'], languageOptions: { parserOptions } };
const eslint = new ESLint({ cwd: PACKAGE_ROOT, overrideConfig });
const results = await eslint.lintFiles('.');
process.stdout.write(await (await eslint.loadFormatter()).format(results));

if (faults.length > 0 || results.some(({ messages }) => messages.length > 0)) process.exitCode = 1;
