import { quote } from '../../errors/wording.js';
import type { Draft } from '../formats.js';
import { AUDIO_FAMILIES } from './audio.js';
import { CLASSES, TRANSFORMERS_VERSION } from './classes.js';
import { type Choices, CLASS_FIELDS, type Family, givenIn, settingFault } from './family.js';
import { IMAGE_FAMILIES } from './images.js';
import { TIMM_FAMILY } from './timm.js';
import { VIDEO_FAMILIES } from './videos.js';

const FAMILIES: Family[] = [...IMAGE_FAMILIES, TIMM_FAMILY, ...VIDEO_FAMILIES, ...AUDIO_FAMILIES];

export const familyOf = (name: string): Family | undefined => FAMILIES.find(({ classes }) => classes.includes(name));

const LIST = 'docs/transformers-processors.md lists those that can be imported';

/** Also finds a class by the names that earlier releases of transformers wrote into configs. */
export function currentName(type: string): string | undefined {
  const name = type.replace(/(Fast|Pil)$/, '').replace('Qwen2_5_VL', 'Qwen2VL');
  return [name, name.replace(/FeatureExtractor$/, 'ImageProcessor')].find((each) => Object.hasOwn(CLASSES, each));
}

/** The spec for a processor's config. */
export function importProcessor(json: Record<string, unknown>, choices: Partial<Choices> = {}): Draft {
  const field = CLASS_FIELDS.find((each) => json[each]) ?? 'image_processor_type';
  const type = json[field];
  if (type === undefined)
    throw settingFault(field, `is missing. Name the class in the query, as ?processor=ViT; ${LIST}.`);
  const name = (typeof type === 'string' && currentName(type)) || '';
  const [facts, family] = [CLASSES[name], familyOf(name)];
  if (!facts || !family) {
    const why = facts ? 'is not supported' : `transformers ${TRANSFORMERS_VERSION} does not have`;
    throw settingFault(field, `is ${quote(type)}, which ${why}. Write it as a spec; ${LIST}.`);
  }
  const given = givenIn(json, name, family, facts.defaults);
  const backend = facts.backends.find((each) => each === choices.backend) ?? facts.backends[0] ?? 'torchvision';
  return family.build({ ...facts.defaults, ...given, ...choices, backend }, given);
}
