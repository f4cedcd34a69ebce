import { isRecord } from '../../base/records.js';
import { quote } from '../../errors/wording.js';
import type { Draft } from '../formats.js';
import { AUDIO_FAMILIES } from './audio.js';
import { CLASSES, TRANSFORMERS_VERSION } from './classes.js';
import { type Choices, CLASS_FIELDS, type Family, givenIn, settingFault } from './family.js';
import { IMAGE_FAMILIES } from './images/index.js';
import { LANCZOS } from './steps.js';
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

const AUTO_CLASSES = { image: 'AutoImageProcessor', video: 'AutoVideoProcessor', audio: 'AutoFeatureExtractor' };

const WITHOUT_LANCZOS =
  'The config asks for Lanczos, but this pipeline resizes bicubically, as transformers does with torchvision before ' +
  '0.27. For Lanczos, import it with backend=pil or lanczos=true. To keep bicubic without this note, use lanczos=false.';

/** The spec for a processor's config. One of a whole model gets the pixels that the model was trained on. */
export function importProcessor(json: Record<string, unknown>, choices: Partial<Choices> = {}, ofModel = false): Draft {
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
  const ownCode = isRecord(json.auto_map) && json.auto_map[AUTO_CLASSES[facts.kind]];
  if (ownCode)
    throw settingFault('auto_map', `names the model's own code, which may differ from ${name}. Write a spec.`);
  const given = givenIn(json, name, family, facts.defaults);
  const settings = { ...facts.defaults, ...given };
  // For these classes AutoImageProcessor too prefers Pillow to a torchvision that lacks Lanczos.
  const needsPillow = ofModel && facts.defaults.resample === LANCZOS && choices.lanczos === undefined;
  const wanted = choices.backend ?? (needsPillow ? 'pil' : undefined);
  const backend = facts.backends.find((each) => each === wanted) ?? facts.backends[0] ?? 'torchvision';
  const draft = family.build({ ...settings, ...choices, backend, lanczos: choices.lanczos ?? ofModel }, given);
  if (ofModel || backend === 'pil' || choices.lanczos !== undefined || settings.resample !== LANCZOS) return draft;
  // Some classes ignore the filter that their config names.
  const { nodes } = family.build({ ...settings, ...choices, backend: 'pil' }, given);
  return nodes.some(({ args }) => args?.interp_type === 'lanczos3')
    ? { description: WITHOUT_LANCZOS, ...draft }
    : draft;
}
