import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundle, BUNDLE_SOURCES } from './bundles.js';
import { SetupError } from './commands.js';
import { fingerprint, readIfThere } from './files.js';
import { buildNative, buildOptions } from './native.js';
import { compileTypeScript } from './typescript.js';

/**
 * Something that set-up builds: a TypeScript project, or else the CMake target of its name.
 * @typedef {{ name: string, sources: string[], output: string, project?: import('./typescript.js').Project }} Part
 */

/** @type {(name: string, folder: string, output: string, complete?: typeof bundle) => Part} */
const compiled = (name, folder, output, complete) => ({
  name,
  sources: [folder, ...(complete ? BUNDLE_SOURCES : [])],
  output,
  project: { paths: [folder], base: folder, output, complete },
});
/** @type {(name: string, output: string) => Part} */
const native = (name, output) => ({ name, sources: ['native', 'CMakeLists.txt'], output });

const PARTS = [
  compiled('service', 'src', 'dist', bundle),
  compiled('bench', 'bench', 'dist-bench'),
  native('headrace', 'build/Release/headrace.node'),
  native('headrace-testing', 'build/Release/headrace-testing.node'),
  native('native-tests', 'build/native-tests'),
];

/** @param {string[]} names */
export function partsNamed(names) {
  const parts = names.map((name) => {
    const part = PARTS.find((each) => each.name === name);
    if (!part) throw new SetupError(`no part is named ${name}; there are ${PARTS.map((each) => each.name).join(', ')}`);
    return part;
  });
  return parts.filter((part) => !(part.name === 'headrace' && process.env.HEADRACE_ADDON));
}

/** @type {(root: string, part: Part) => string} */
const stampPath = (root, { output, project }) => join(root, project ? `${output}/.stamp` : `${output}.stamp`);

/** @type {(root: string, part: Part) => string} */
const stampOf = (root, { sources, project }) =>
  fingerprint(root, sources) + (project ? '' : JSON.stringify(buildOptions(root)));

/** @type {(root: string, part: Part) => boolean} */
export const isStale = (root, part) =>
  !existsSync(join(root, part.output)) || readIfThere(stampPath(root, part)) !== stampOf(root, part);

/**
 * Stamps are taken before the work and written after it, so an edit or a failure on the way leaves the part stale.
 * @param {string} root
 * @param {Part[]} parts
 * @param {() => Promise<void>} work
 */
async function stamping(root, parts, work) {
  const stamps = parts.map((part) => ({ path: stampPath(root, part), text: stampOf(root, part) }));
  for (const { path } of stamps) rmSync(path, { force: true });
  await work();
  for (const { path, text } of stamps) writeFileSync(path, text);
}

/**
 * @param {string} root
 * @param {Part[]} parts
 */
export async function buildParts(root, parts) {
  for (const part of parts) {
    const { project } = part;
    if (project) await stamping(root, [part], () => compileTypeScript(root, project));
  }
  const targets = parts.filter((part) => !part.project);
  const names = targets.map((part) => part.name);
  if (targets.length > 0) await stamping(root, targets, () => buildNative(root, names));
}
