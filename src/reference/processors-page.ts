import { CLASSES, type ClassFacts, TRANSFORMERS_VERSION } from '../importers/transformers/classes.js';
import { familyOf } from '../importers/transformers/index.js';
import { shared } from '../importers/transformers/steps.js';

const TITLES = { image: 'Image processors', video: 'Video processors', audio: 'Audio feature extractors' };

const code = (text: string) => `\`${text}\``;

function row([name, { backends }]: [string, ClassFacts]): string {
  const family = familyOf(name);
  if (!family) return `| ${code(name)} | not supported | | |`;
  const own = Object.keys(family.schema.shape).filter((setting) => backends.length === 0 || !(setting in shared.shape));
  return `| ${code(name)} | supported | ${backends.join(', ')} | ${own.map(code).join(', ')} |`;
}

function section([kind, title]: [string, string]): string {
  const classes = Object.entries(CLASSES).filter(([, facts]) => facts.kind === kind);
  return `## ${title}

${classes.filter(([name]) => familyOf(name)).length} of ${classes.length} are supported.

| Class | Here | Backends | Its own settings |
| --- | --- | --- | --- |
${classes.map(row).join('\n')}
`;
}

export const processorsMarkdown = () => `# The processors of transformers

<!-- Written by "npm run generate" from src/importers/transformers/. -->

These are the image, video and audio processors of transformers ${TRANSFORMERS_VERSION}. The config of a supported one [imports as a pipeline](processors.md).
Beside their own settings, image and video classes take ${Object.keys(shared.shape).map(code).join(', ')}.

${Object.entries(TITLES).map(section).join('\n')}`;
