import type { Problem } from '../../errors.js';
import { Place } from '../../place.js';
import { isRecord } from '../../records.js';
import { listOf, quote, someOf } from '../../wording.js';
import { findProcessor, PROCESSORS, type Processor } from './processors.js';
import { common, settingsSchema, type Config } from './settings.js';

export const PROCESSOR_FIELDS = ['image_processor_type', 'feature_extractor_type'];

/** They bear on the text, or on how transformers runs, and on no pixel. */
const WITHOUT_BEARING = [
  ...PROCESSOR_FIELDS,
  ...['processor_class', '_processor_class', '_valid_processor_keys', 'transformers_version', 'image_seq_length'],
  ...['device', 'disable_grouping', 'return_tensors'],
];
/** Steps that a class may lack, which it is no loss to turn off. */
const SWITCHES = ['do_center_crop', 'do_pad', 'pad_and_return_pixel_mask', 'use_square_size'];
const OFF_WHEN_NULL = [...SWITCHES, 'do_resize', 'do_rescale', 'do_normalize', 'default_to_square'];
/** An old config leaves its class to the model's config.json, and a processor_config.json nests it. */
const TELLTALES = [...PROCESSOR_FIELDS, 'image_processor', 'do_resize', 'do_normalize', 'image_mean'];

export const settingFault = (name: string, fault: string): Problem =>
  new Place([name]).fault(`${quote(name)} ${fault}`);

export function isProcessorConfig(json: unknown): json is Record<string, unknown> {
  return isRecord(json) && !('nodes' in json) && TELLTALES.some((field) => field in json);
}

function processorOf(json: Record<string, unknown>): Processor {
  const field = PROCESSOR_FIELDS.find((each) => json[each]) ?? 'image_processor_type';
  const type = json[field];
  const processor = typeof type === 'string' ? findProcessor(type) : undefined;
  if (processor) return processor;
  const known = listOf(PROCESSORS.map(({ name }) => `${name}ImageProcessor`));
  if (type === undefined)
    throw settingFault(field, `is missing. Name the class in the query, as ?processor=ViT, from: ${known}.`);
  throw settingFault(field, `is ${quote(type)}, but only these can be imported: ${known}. Write it as a spec.`);
}

function refuseUnheeded(settings: [string, unknown][], { name, heeds }: Processor): void {
  const heeded: string[] = [...Object.keys(common.shape), ...heeds];
  const strays = settings.map(([key]) => key).filter((key) => !heeded.includes(key));
  if (strays[0] === undefined) return;
  const detail = `${name}ImageProcessor would ignore ${someOf(strays)}.`;
  throw new Place([strays[0]]).fault(`${detail} Take out what the model does not need, or write a spec.`);
}

/** The class, and the settings that the config itself gives. As in transformers, null turns a step off. */
export function readConfig(json: Record<string, unknown>): { processor: Processor; given: Config } {
  const processor = processorOf(json);
  const settings = Object.entries(json)
    .map(([key, value]): [string, unknown] => [key, value ?? (OFF_WHEN_NULL.includes(key) ? false : null)])
    .filter(([key, value]) => value !== null && !WITHOUT_BEARING.includes(key));
  refuseUnheeded(
    settings.filter(([key, value]) => value !== false || !SWITCHES.includes(key)),
    processor,
  );
  const { data, error } = settingsSchema.safeParse(Object.fromEntries(settings));
  if (data) return { processor, given: data };
  const name = error.issues[0]?.path[0] as keyof Config;
  const value = json[name];
  const isShallow = !isRecord(value) && !Array.isArray(value);
  const expected = settingsSchema.shape[name].unwrap().description ?? 'valid';
  throw settingFault(name, `must be ${expected}${isShallow ? `, not ${quote(value)}` : ''}.`);
}
