import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { isRecord } from '../../base/records.js';
import { Place } from '../../errors/place.js';
import type { Problem } from '../../errors/problem.js';
import { quote, someOf } from '../../errors/wording.js';
import type { Draft } from '../formats.js';

export const BACKENDS = ['torchvision', 'pil'] as const;
export const INPUT_FORMS = ['files', 'arrays'] as const;
export const OUTPUT_TYPES = ['float32', 'float16', 'bfloat16', 'uint8'] as const;

/** What an import's query chooses. */
export interface Choices {
  backend: (typeof BACKENDS)[number];
  dtype?: (typeof OUTPUT_TYPES)[number];
  takes?: (typeof INPUT_FORMS)[number];
  /** Whether the torchvision backend has Lanczos, as it does on a CPU from torchvision 0.27 on. */
  lanczos?: boolean;
}

/** Classes of transformers that one function turns into specs. Their defaults are in classes.ts. */
export interface Family {
  /** Such as `CLIPImageProcessor`. */
  classes: string[];
  /** Its settings, each optional. A description completes the sentence "<setting> must be …". */
  schema: z.ZodObject<Record<string, z.ZodOptional<z.ZodType>>>;
  /** What checkpoints carry that changes no output of a call on images alone, such as the settings for labels. */
  tolerates?: string[];
  /** `settings` have passed `schema`, and hold the class's defaults. `given` is what the config itself says. */
  build(settings: Record<string, unknown> & Choices, given: Record<string, unknown>): Draft;
}

export const flag = z.boolean().describe('true or false');
export const upTo = (most: number) => z.int().min(1).max(most).describe(`a whole number from 1 to ${most}`);

/** As Python's `round`. */
export const roundHalfEven = (value: number) => (value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));

export const CLASS_FIELDS = ['image_processor_type', 'video_processor_type', 'feature_extractor_type'];

/** These fields bear on the text, or on how transformers runs, and on no pixel. */
const WITHOUT_BEARING = [
  ...CLASS_FIELDS,
  ...['processor_class', '_processor_class', '_valid_processor_keys', 'transformers_version', 'image_seq_length'],
  ...['device', 'disable_grouping', 'return_tensors', 'auto_map'],
];

/** Null takes their defaults away. It leaves those of other settings, without which transformers would fail. */
const UNSET_BY_NULL = ['resample', 'size_divisor', 'crop_pct', 'pad_size', 'fps'];

export const settingFault = (name: string, fault: string): Problem =>
  new Place([name]).fault(`${quote(name)} ${fault}`);

const descriptionOf = (field?: z.ZodType): string | undefined =>
  field instanceof z.ZodOptional ? descriptionOf(field.unwrap() as z.ZodType) : field?.description;

function parsed({ schema }: Family, settings: Record<string, unknown>): Record<string, unknown> {
  const { data, error } = schema.safeParse(settings);
  if (data) return data;
  const name = String(error.issues[0]?.path[0]);
  const value = settings[name];
  const isShallow = !isRecord(value) && !Array.isArray(value);
  const expected = descriptionOf(schema.shape[name]) ?? 'valid';
  throw settingFault(name, `must be ${expected}${isShallow ? `, not ${quote(value)}` : ''}.`);
}

/**
 * The settings that a config gives. As in transformers, null turns a step off; images still become RGB, which is all
 * that a model takes. A setting that the family lacks is refused, unless it is the class's default, or turns off what
 * is not on.
 */
export function givenIn(
  json: Record<string, unknown>,
  name: string,
  family: Family,
  defaults: Record<string, unknown>,
): Record<string, unknown> {
  const passedOver = [...WITHOUT_BEARING, ...(family.tolerates ?? [])];
  const isTurnedOff = (key: string) => defaults[key] === true && key !== 'do_convert_rgb';
  const settings = Object.entries(json)
    .map(([key, value]): [string, unknown] => [key, value ?? (isTurnedOff(key) ? false : null)])
    .filter(([key, value]) => value !== null && !passedOver.includes(key));
  const strays = settings
    .filter(
      ([key, value]) => !Object.hasOwn(family.schema.shape, key) && !isDeepStrictEqual(value, defaults[key] ?? false),
    )
    .map(([key]) => key);
  if (strays[0] !== undefined) {
    const detail = `${name} would ignore ${someOf(strays)}.`;
    throw new Place([strays[0]]).fault(`${detail} Take out what the model does not need, or write a spec.`);
  }
  const unset = UNSET_BY_NULL.filter((key) => json[key] === null).map((key) => [key, undefined] as const);
  return { ...parsed(family, Object.fromEntries(settings)), ...Object.fromEntries(unset) };
}
