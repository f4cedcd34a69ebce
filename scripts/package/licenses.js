// Which licences the package may bundle, and the notices that they ask for.
import { SetupError } from '../setup/commands.js';

/**
 * Something of others' that the package holds.
 * @typedef {object} Component
 * @property {string} name
 * @property {string} version
 * @property {string} license an SPDX expression
 * @property {string[]} texts its licence files
 * @property {boolean} [replaceable] it is a shared library of its own, which a user can swap for another build
 * @property {string} [source] where its source code is
 */

// prettier-ignore
const PERMISSIVE = [
  '0BSD', 'Apache-2.0', 'BlueOak-1.0.0', 'BSD-2-Clause', 'BSD-3-Clause', 'HPND', 'IJG', 'ISC', 'MIT', 'Python-2.0',
  'Unlicense', 'Zlib', 'blessing', 'bzip2-1.0.6', 'zlib-acknowledgement',
];
/** These do not reach a program that only loads the library, if users can replace it and can get its source. */
const LIBRARY_COPYLEFT = ['LGPL-2.1-or-later', 'LGPL-3.0-or-later', 'GPL-3.0-only WITH GCC-exception-3.1'];
const NVIDIA = 'LicenseRef-NVIDIA-End-User-License-Agreement';

/** @param {{ license: string }} component */
export const isCopyleft = ({ license }) => LIBRARY_COPYLEFT.some((name) => license.includes(name));

/** @param {Component} component */
function objectionTo(component) {
  const { name, license, texts, replaceable, source } = component;
  /** @param {string} term */
  const allows = (term) =>
    [...PERMISSIVE, ...LIBRARY_COPYLEFT].includes(term) ||
    // NVIDIA's agreement lists the files that may be passed on within an application.
    (term === NVIDIA && name.startsWith('cuda-cudart-static') && texts.join().includes('libcudart_static.a'));
  // Inner brackets stay within a term, which then matches nothing.
  const choices = license.replace(/^\(([^()]*)\)$/, '$1').split(' OR ');
  if (/[()]/.test(choices.join()) || !choices.some((choice) => choice.split(' AND ').every(allows))) {
    return `its licence is ${license || 'not stated'}`;
  }
  if (texts.length === 0) return 'it has no licence text';
  if (isCopyleft(component) && !replaceable) return `under ${license}, it must be a shared library`;
  if (isCopyleft(component) && !source) return `under ${license}, its source must be named`;
  return undefined;
}

/** @param {Component[]} components */
export function checkLicenses(components) {
  const objections = components.flatMap((component) => {
    const objection = objectionTo(component);
    return objection ? [`${component.name} ${component.version} (${objection})`] : [];
  });
  if (objections.length > 0) throw new SetupError(`these cannot be bundled: ${objections.join('; ')}`);
}

const PREAMBLE = `Headrace is under the Apache License 2.0, which is in LICENSE. This package also holds the software of others
that is listed here, each under its own terms.

The libraries under the LGPL are separate files in lib/. You may replace them with your own builds, and reverse engineer
Headrace to debug those. The CUDA runtime is NVIDIA's, is linked into the engine, and may be used only as a part of it.
This software is based in part on the work of the Independent JPEG Group. Some codecs, such as H.264, HEVC and AAC, are
patented in some countries, and nothing here grants a licence to those patents.`;

/**
 * A list, and then each distinct text once, under the names of all that share it.
 * @param {Component[]} components
 */
export function notices(components) {
  const sorted = components.toSorted((a, b) => a.name.localeCompare(b.name, 'en'));
  const list = sorted.map(
    ({ name, version, license, source }) => `${name} ${version}: ${license}${source ? `\n  Source: ${source}` : ''}`,
  );
  /** @type {Map<string, Set<string>>} */
  const holders = new Map();
  for (const { name, texts } of sorted) {
    for (const text of texts) holders.set(text, (holders.get(text) ?? new Set()).add(name));
  }
  const rule = '='.repeat(80);
  const sections = [...holders].map(([text, names]) => `${rule}\n${[...names].join('\n')}\n${rule}\n\n${text.trim()}`);
  return `${[PREAMBLE, [...new Set(list)].join('\n'), ...sections].join('\n\n')}\n`;
}
