import { CLASSES, TRANSFORMERS_VERSION } from '../../importers/transformers/classes.js';
import { familyOf } from '../../importers/transformers/index.js';
import { shared } from '../../importers/transformers/steps.js';
import { code, codeList, page, table } from './markdown.js';

const TITLES = { image: 'Image processors', video: 'Video processors', audio: 'Audio feature extractors' };

function section([kind, title]: [string, string]): string[] {
  const classes = Object.entries(CLASSES).filter(([, facts]) => facts.kind === kind);
  const rows = classes.flatMap(([name, { backends }]) => {
    const family = familyOf(name);
    if (!family) return [];
    const isOwn = (setting: string) => backends.length === 0 || !(setting in shared.shape);
    return [[code(name), backends.join(', '), codeList(Object.keys(family.schema.shape).filter(isOwn))]];
  });
  const others = classes.map(([name]) => name).filter((name) => !familyOf(name));
  return [
    `## ${title}`,
    `Headrace supports these ${rows.length} of the ${classes.length} classes:`,
    table(['Class', 'Backends', 'Its own settings'], rows),
    `It does not support ${codeList(others)}.`,
  ];
}

export const processorsPage = () =>
  page('Supported Hugging Face processors', 'src/importers/transformers/', [
    `This page lists the processor classes of \`transformers\` ${TRANSFORMERS_VERSION}. The config of a supported class [imports as a pipeline](processors.md).
Besides their own settings, all image and video classes accept ${codeList(Object.keys(shared.shape))}.`,
    ...Object.entries(TITLES).flatMap(section),
  ]);
