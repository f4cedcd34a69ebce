// Finds one processor's config among the files in which models keep them.
import { isRecord } from '../../base/records.js';
import { Problem } from '../../errors/problem.js';
import { listOf } from '../../errors/wording.js';
import { MODEL_CONFIG } from '../formats.js';
import { CLASSES } from './classes.js';
import { CLASS_FIELDS } from './family.js';
import { currentName, familyOf } from './index.js';
import { timmSettings } from './timm.js';

export const MODALITIES = ['image', 'video', 'audio'] as const;

type Modality = (typeof MODALITIES)[number];
type Config = Record<string, unknown>;
type Parts = Partial<Record<Modality, Config>>;

/** As a processor_config.json nests them. A config names its class in this and `_type`. */
const PARTS = { image: 'image_processor', video: 'video_processor', audio: 'feature_extractor' };
const SUFFIX = /(ImageProcessor|VideoProcessor|FeatureExtractor)$/;
/** Their checkpoints name these, which took a list of frames before there were video processors. */
const FOR_CLIPS = ['VideoMAEImageProcessor', 'VivitImageProcessor'];
/** An old config leaves its class to the model's config.json. */
const TELLTALES = [
  ...[...CLASS_FIELDS, ...Object.values(PARTS), 'model_files', 'pretrained_cfg', 'data_config'],
  ...['do_resize', 'do_normalize', 'image_mean', 'sampling_rate', 'crop_pct'],
];

export function isProcessorConfig(json: unknown): json is Config {
  return isRecord(json) && !('nodes' in json) && TELLTALES.some((field) => field in json);
}

const recordAt = (json: Config | undefined, key: string) => (isRecord(json?.[key]) ? json[key] : undefined);
const without = (config: Config, keys: string[]) =>
  Object.fromEntries(Object.entries(config).filter(([key]) => !keys.includes(key)));

const classesOfModel = (type: unknown) =>
  Object.keys(CLASSES).filter((name) => CLASSES[name]?.models.some((each) => each === type));

/** From a class's name, with or without its ending, or a `model_type` such as `qwen2_vl`. */
function classesLike(word: string): string[] {
  const exact = currentName(word);
  if (exact) return [exact];
  const stemOf = (name: string) => name.replace(SUFFIX, '').replace(/[_-]/g, '').toLowerCase();
  return [
    ...new Set([...classesOfModel(word), ...Object.keys(CLASSES).filter((name) => stemOf(name) === stemOf(word))]),
  ];
}

/** As AutoVideoProcessor, which prefers the model's own class unless the image processor has today's name. */
function videoClassFor(image: Config, modelType: unknown): string | undefined {
  const siblingOf = (type: unknown) => String(type).replace(/ImageProcessor$/, 'VideoProcessor');
  const candidates = [siblingOf(image.image_processor_type), ...classesOfModel(modelType), siblingOf(nameIn(image))];
  return candidates.find((name) => CLASSES[name]?.kind === 'video');
}

/** The classes that a config is for, each with the field that names it. */
function classesOf(config: Config, named: string | undefined, modelType: unknown): [field: string, type: unknown][] {
  const fields = CLASS_FIELDS.filter((field) => config[field]);
  if (named === undefined && fields.length > 0) return fields.map((field) => [field, config[field]]);
  const word = named ?? modelType;
  const found = typeof word === 'string' ? classesLike(word) : [];
  if (found.length === 0) return [['image_processor_type', named]];
  return found.map((name) => [`${PARTS[CLASSES[name]?.kind ?? 'image']}_type`, name]);
}

const nameIn = (config: Config = {}) =>
  currentName(String(CLASS_FIELDS.map((field) => config[field]).find(Boolean))) ?? '';

function settingsOf(config: Config): string[] {
  const [name, family] = [nameIn(config), familyOf(nameIn(config))];
  return [family?.schema.shape, CLASSES[name]?.defaults]
    .flatMap((each) => Object.keys(each ?? {}))
    .concat(family?.tolerates ?? []);
}

/** One config may serve several processors, each of which passes over the settings of the others. */
function partsIn(config: Config | undefined, named: string | undefined, modelType: unknown): Parts {
  if (!config) return {};
  const timm = recordAt(config, 'pretrained_cfg') ?? recordAt(config, 'data_config');
  if (timm ?? (config.architecture && config.input_size)) {
    return { image: { image_processor_type: 'TimmWrapperImageProcessor', ...timmSettings(timm ?? config) } };
  }
  const parts: Parts = {};
  for (const [field, type] of classesOf(config, named, modelType)) {
    const part = { ...without(config, CLASS_FIELDS), [field]: type };
    parts[CLASSES[nameIn(part)]?.kind ?? (field === 'video_processor_type' ? 'video' : 'image')] ??= part;
  }
  const sibling = parts.image && videoClassFor(parts.image, modelType);
  if (sibling) parts.video ??= { ...without(config, CLASS_FIELDS), video_processor_type: sibling };
  const known = Object.values(parts).flatMap(settingsOf);
  return Object.fromEntries(
    Object.entries(parts).map(([modality, part]) => {
      // An image processor's config is its own, whatever a video processor might make of it.
      const others = modality === 'image' && !config.video_processor_type ? settingsOf(parts.audio ?? {}) : known;
      const own = settingsOf(part);
      return [
        modality,
        without(
          part,
          others.filter((key) => !own.includes(key)),
        ),
      ];
    }),
  );
}

/** Later sources win, in the order in which transformers prefers them. */
function partsOfModel(files: Config, named: string | undefined): Parts {
  const model = recordAt(files, MODEL_CONFIG);
  const read = (config: Config | undefined) => partsIn(config, named, model?.model_type);
  const nested = recordAt(files, 'processor_config.json');
  const only = (modality: Modality, config: Config | undefined): Parts =>
    config ? { [modality]: read(config)[modality] ?? config } : {};
  return {
    ...(model?.pretrained_cfg !== undefined && read(model)),
    ...read(recordAt(files, 'preprocessor_config.json')),
    ...read(recordAt(nested, PARTS.image)),
    ...only('video', recordAt(files, 'video_preprocessor_config.json')),
    ...only('video', recordAt(nested, PARTS.video)),
    ...only('audio', recordAt(nested, PARTS.audio) ?? recordAt(nested, 'audio_processor')),
  };
}

/** The config of one processor. Beside `model_files`, a body's other fields take the place of its settings. */
export function processorIn(json: Config, query: { modality?: Modality; processor?: string }): Config {
  const files = recordAt(json, 'model_files');
  const isNested = Object.values(PARTS).some((key) => isRecord(json[key]));
  const parts = partsOfModel(files ?? { [`${isNested ? '' : 'pre'}processor_config.json`]: json }, query.processor);
  const present = MODALITIES.filter((modality) => parts[modality]);
  // transformers 4 left the image processor's class in a video processor's config.
  const isForClips = FOR_CLIPS.includes(nameIn(parts.image)) || (!files && json.video_processor_type);
  const part = parts[query.modality ?? (isForClips ? 'video' : (present[0] ?? 'image'))];
  if (part) return { ...part, ...(files && without(json, ['model_files'])) };
  if (present.length > 0) {
    throw new Problem(
      'invalid_parameter',
      `The model has no ${query.modality} processor, but only ${listOf(present)}.`,
    );
  }
  throw new Problem('invalid_spec', 'The model has no processor\'s config, and no timm "pretrained_cfg".');
}
