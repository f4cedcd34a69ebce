// Traces what the package holds to where it came from, and reads the licence there.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { SetupError } from '../setup/commands.js';
import { listFiles, readJson } from '../setup/files.js';
import { PACKAGE_ROOT } from '../setup/launch.js';
import { isCopyleft } from './licenses.js';

/** @typedef {import('./licenses.js').Component} Component */
/** @typedef {{ name: string, version: string, license: string, files: string[], link: { source: string } }} CondaRecord */

/** Code of these is within the addon, so no file leads to them. */
const COMPILED_IN = ['cuda-cudart-static_linux-64', 'ffnvcodec-headers'];

/** @type {(folder: string, paths: string[]) => string[]} */
const textsAt = (folder, paths) => listFiles(folder, paths).map((file) => readFileSync(join(folder, file), 'utf8'));

/** @param {string} name as in Debian's folder of common licences */
const commonText = (name) => readFileSync(join('/usr/share/common-licenses', name), 'utf8');

/**
 * @param {CondaRecord} record
 * @param {string} archive
 * @returns {Component}
 */
function describeConda({ name, version, license, link }, archive) {
  const texts = textsAt(link.source, ['info/licenses', 'share/licenses']);
  if (license === 'blessing') texts.push('Its authors disclaim copyright.');
  const component = { name, version, license, texts, replaceable: !COMPILED_IN.includes(name) };
  if (!isCopyleft(component)) return component;
  const [recipe = ''] = textsAt(link.source, ['info/recipe/meta.yaml', 'info/recipe/rendered_recipe.yaml']);
  const [url] = /https:\S+\.tar\.(gz|xz|bz2)/.exec(recipe) ?? [];
  // The third versions of the LGPL and of GCC's exception are additions to the GPL, whose text must go with them.
  texts.push(commonText('GPL-3'));
  return { ...component, source: url && `${url}, with the recipe ${name}/ in ${archive}` };
}

/**
 * @param {string} prefix of the toolchain
 * @param {string[]} files that were taken from it
 * @param {string} archive the name of the archive of sources
 */
export function condaComponents(prefix, files, archive) {
  const records = readdirSync(join(prefix, 'conda-meta'))
    .filter((name) => name.endsWith('.json'))
    .map((name) => /** @type {CondaRecord} */ (readJson(join(prefix, 'conda-meta', name))));
  /** @type {(what: string, test: (record: CondaRecord) => boolean) => CondaRecord} */
  const find = (what, test) => {
    const record = records.find(test);
    if (!record) throw new SetupError(`no package of the toolchain accounts for ${what}`);
    return record;
  };
  const used = new Set([
    ...files.map((file) => find(file, (record) => record.files.includes(relative(prefix, file)))),
    ...COMPILED_IN.map((name) => find(name, (record) => record.name === name)),
  ]);
  return [...used].map((record) => ({
    ...describeConda(record, archive),
    recipe: join(record.link.source, 'info/recipe'),
  }));
}

/**
 * @param {import('./ffmpeg.js').Ffmpeg} ffmpeg
 * @param {string} archive
 * @returns {Component}
 */
export const ffmpegComponent = ({ version, license, tree }, archive) => ({
  name: 'ffmpeg',
  version,
  license: license === 'LGPL version 2.1 or later' ? 'LGPL-2.1-or-later' : license,
  texts: textsAt(tree, ['LICENSE.md', 'COPYING.LGPLv2.1']),
  replaceable: true,
  source: `ffmpeg/ in ${archive}, which is distributed beside this package`,
});

/**
 * @param {string} folder under the checkout
 * @returns {Component[]}
 */
export function npmComponents(folder) {
  const root = join(PACKAGE_ROOT, folder);
  const manifest =
    /** @type {{ name: string, version: string, license?: string, author?: string | { name: string } }} */ (
      readJson(join(root, 'package.json'))
    );
  const { name, version, license = '', author = `the authors of ${name}` } = manifest;
  const texts = textsAt(
    root,
    readdirSync(root).filter((file) => /licen[cs]e|^copying|^notice/i.test(file)),
  );
  // A few packages name their licence and leave out its text, which others in this list then supply.
  if (texts.length === 0 && ['MIT', 'Apache-2.0'].includes(license)) {
    texts.push(
      `Copyright ${typeof author === 'string' ? author : author.name}. Under the standard ${license} licence.`,
    );
  }
  const within = name === '@fastify/swagger-ui' && {
    name: 'swagger-ui',
    version: `as in ${name}`,
    license: 'Apache-2.0',
    texts: ['Copyright SmartBear Software Inc.', commonText('Apache-2.0')],
  };
  return [{ name, version, license, texts }, ...(within ? [within] : [])];
}
