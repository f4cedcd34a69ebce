// A model of a Triton repository, as the serialized pipeline of its newest version and the query that imports it.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import protobuf from 'protobufjs';
import textformat from 'protobufjs/ext/textformat.js';
import { decodeText } from '../../base/text.js';
import { messageOf } from '../../errors/problem.js';
import { listOf } from '../../errors/wording.js';
import { looksLikeDali } from '../../importers/formats.js';
import { decodePipeline } from '../../importers/dali/messages.js';
import { DATA_TYPES } from '../../triton/grpc/schema.js';
import { dtypeByDatatype } from '../../triton/messages.js';
import { Failure, unreadable } from '../failure.js';

export const CONFIG = 'config.pbtxt';
const MODEL = 'model.dali';

// Text has no use for the fields' numbers. The reserved names bear on no result, and are passed over.
const configType = protobuf
  .parse(
    `syntax = "proto3";
    enum DataType { ${DATA_TYPES} }
    message Tensor {
      message Reshape { repeated int32 shape = 1; }
      string name = 1;  DataType data_type = 2;  repeated int32 dims = 3;  Reshape reshape = 4;
      reserved "format", "allow_ragged_batch", "optional", "is_shape_tensor", "is_non_linear_format_io", "label_filename";
    }
    message VersionPolicy {
      message Latest { uint32 num_versions = 1; }
      message All {}
      message Specific { repeated int32 versions = 1; }
      Latest latest = 1;  All all = 2;  Specific specific = 3;
    }
    message Instances {
      enum Kind { KIND_AUTO = 0;  KIND_GPU = 1;  KIND_CPU = 2;  KIND_MODEL = 3; }
      Kind kind = 1;
      reserved "name", "count", "gpus", "rate_limiter", "secondary_devices", "profile", "passive", "host_policy";
    }
    message Parameter { string string_value = 1; }
    message Config {
      string name = 1;  string platform = 2;  string backend = 3;  optional int32 max_batch_size = 4;
      repeated Tensor input = 5;  repeated Tensor output = 6;  VersionPolicy version_policy = 7;
      repeated Instances instance_group = 8;  string default_model_filename = 9;  map<string, Parameter> parameters = 10;
      reserved "runtime", "batch_input", "batch_output", "optimization", "dynamic_batching", "sequence_batching",
        "ensemble_scheduling", "cc_model_filenames", "metric_tags", "model_warmup", "model_operations",
        "model_transaction_policy", "model_repository_agents", "response_cache", "model_metrics";
    }`,
    { keepCase: true },
  )
  .root.lookupType('Config');

interface Tensor {
  name?: string;
  data_type?: string;
  dims: number[];
  reshape?: { shape: number[] };
}

interface Config extends Partial<Record<'name' | 'platform' | 'backend' | 'default_model_filename', string>> {
  max_batch_size?: number;
  input: Tensor[];
  output: Tensor[];
  version_policy?: { latest?: { num_versions?: number }; all?: object; specific?: { versions: number[] } };
  instance_group: { kind?: string }[];
  parameters: Record<string, { string_value?: string } | undefined>;
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw unreadable(file, error);
  }
}

/** Triton needs none for a DALI model. */
function configIn(file: string, warn: (text: string) => void): Config {
  const text = existsSync(file) ? decodeText(read(file)).replace(/\r\n?/g, '\n') : '';
  if (existsSync(file) && text.trim() === '')
    warn(`${file} is empty, so the names are the folder's and the pipeline's.`);
  try {
    const message = textformat.fromText(configType, text);
    return configType.toObject(message, { enums: String, arrays: true, objects: true }) as Config;
  } catch (error) {
    const [, fault = '', line] = /^(?:\.[\w.]+: )?(.*?)(?: \(line (\d+)\))?$/s.exec(messageOf(error)) ?? [];
    const shown = fault.replace(
      /[^ -~]/gu,
      (odd) => `U+${odd.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`,
    );
    const place = { file, ...(line && { line: Number(line) }) };
    throw new Failure('malformed_spec', `It is no valid model config: ${shown}.`, place);
  }
}

const foldersIn = (folder: string) =>
  readdirSync(folder)
    .filter((name) => !name.startsWith('.') && statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory())
    .sort();

/** The newest first. */
const versionsIn = (folder: string) =>
  foldersIn(folder)
    .filter((name) => /^(0|[1-9]\d*)$/.test(name))
    .map(Number)
    .sort((a, b) => b - a);

const isModel = (folder: string) =>
  existsSync(join(folder, CONFIG)) ||
  versionsIn(folder).some((version) => [MODEL, 'dali.py'].some((file) => existsSync(join(folder, `${version}`, file))));

/** The folder itself if it is a model, or else the models in it. */
export function modelsAt(folder: string): string[] {
  if (isModel(folder)) return [folder];
  return foldersIn(folder)
    .map((name) => join(folder, name))
    .filter(isModel);
}

/** An input's declared type and rank, as the query `inputs` takes them. BYTES arrive as files, which need neither. */
function declared({ name = '', data_type: type = '', dims }: Tensor, isBatched: boolean): string {
  const dtype = dtypeByDatatype.get(type.replace('TYPE_', ''));
  // A model without batching has the batch among its dims.
  const rank = dtype && dims.length > 0 ? dims.length - Number(!isBatched) : '';
  return [name.replace(/[:/]/g, '_'), dtype ?? '', rank].join(':');
}

export interface TritonModel {
  name: string;
  body: Buffer;
  query: Record<string, string | number | undefined>;
}

/** Of another back end's model, it gives only that. `warn` is told of what its author may not expect. */
export function readModel(folder: string, warn: (text: string) => void): TritonModel | { backend: string } {
  const file = join(folder, CONFIG);
  const config = configIn(file, warn);
  const refuse = (detail: string, at = file) => new Failure('invalid_spec', detail, { file: at });
  const name = config.name || basename(resolve(folder));
  const policy = config.version_policy;
  const versions = versionsIn(folder).filter((version) => policy?.specific?.versions.includes(version) ?? true);
  const modelFile = join(folder, `${versions[0]}`, config.default_model_filename || MODEL);
  const scriptFile = join(folder, `${versions[0]}`, 'dali.py');
  const isUnnamedDali =
    name.endsWith('.dali') || existsSync(scriptFile) || (modelFile.endsWith('.dali') && existsSync(modelFile));
  const backend = config.backend || config.platform || (isUnnamedDali ? 'dali' : 'unknown');
  if (backend !== 'dali') return { backend };
  if (versions.length === 0) {
    const which = policy?.specific ? 'that its version_policy names' : `such as 1/${MODEL}`;
    throw refuse(`It has no version folder ${which}.`, folder);
  }
  if (versions.length > 1 && (policy?.all || policy?.specific || (policy?.latest?.num_versions ?? 1) > 1)) {
    warn(`${folder}: only version ${versions[0]} is stored. Apply another's file under a name of its own.`);
  }
  const source = existsSync(modelFile) || !existsSync(scriptFile) ? modelFile : scriptFile;
  const body = read(source);
  if (!looksLikeDali(body)) {
    const remedy = `Headrace runs no Python, so write it with pipe.serialize(filename="${MODEL}").`;
    throw refuse(`It is no serialized pipeline. ${remedy}`, source);
  }

  let tensors: string[];
  try {
    tensors = decodePipeline(body, Infinity).outputs;
  } catch (error) {
    throw refuse(messageOf(error), source);
  }
  if (config.output.length > tensors.length) {
    throw refuse(`It has ${config.output.length} outputs, but the pipeline has ${tensors.length}.`);
  }
  // As in Triton, the config names outputs by their position, and the pipeline names the rest.
  const outputs = tensors.map(
    (own, index) => config.output[index]?.name || (/^__|[:/]/.test(own) ? `DALI_OUTPUT_${index}` : own),
  );
  const reshaped = [...config.input, ...config.output].filter(({ reshape }) => reshape).map(({ name = '' }) => name);
  if (reshaped.length > 0) {
    throw refuse(`"reshape" is not applied, and ${listOf(reshaped)} has it. Use fn.reshape in the pipeline instead.`);
  }
  const { max_batch_size: batchSize, instance_group: groups } = config;
  const query = {
    batch_size: batchSize || undefined,
    device: groups.length > 0 && groups.every(({ kind }) => kind === 'KIND_CPU') ? 'cpu' : undefined,
    inputs: config.input.map((input) => declared(input, batchSize !== 0)).join() || undefined,
    outputs: outputs.join(),
    concat: config.parameters.split_along_outer_axis?.string_value?.replaceAll(':', ',') || undefined,
  };
  return { name, body, query };
}
