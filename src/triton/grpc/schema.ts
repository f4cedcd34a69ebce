// The messages of inference.GRPCInferenceService and grpc.health.v1, as far as this server reads or writes them.
// Only the numbers and types go over the wire, so messages of one form share a definition. The fields' names are
// those of the protocol's JSON, so that both forms give and take the same objects.
import protobuf from 'protobufjs';
import { messageOf, Problem } from '../../errors/problem.js';

/** The values of a model config's `data_type`, in the order of their numbers. */
export const DATA_TYPES = 'INVALID BOOL UINT8 UINT16 UINT32 UINT64 INT8 INT16 INT32 INT64 FP16 FP32 FP64 STRING BF16'
  .split(' ')
  .map((name, number) => `TYPE_${name} = ${number};`)
  .join(' ');

const { root } = protobuf.parse(
  `syntax = "proto3";
  message Empty {}
  message Named { string name = 1;  string version = 2; }
  message Verdict { bool holds = 1; }
  message Health { enum Status { UNKNOWN = 0;  SERVING = 1;  NOT_SERVING = 2; }  Status status = 1; }
  message ServerMetadata { string name = 1;  string version = 2;  repeated string extensions = 3; }

  message Parameter {
    oneof choice { bool flag = 1;  int64 signed = 2;  string text = 3;  double real = 4;  uint64 unsigned = 5; }
  }
  message Contents {
    repeated bool bools = 1;  repeated int32 ints = 2;  repeated int64 longs = 3;  repeated uint32 uints = 4;
    repeated uint64 ulongs = 5;  repeated float floats = 6;  repeated double doubles = 7;  repeated bytes files = 8;
  }
  message Tensor {
    string name = 1;  string datatype = 2;  repeated int64 shape = 3;  map<string, Parameter> parameters = 4;
    Contents contents = 5;
  }
  message WantedOutput { string name = 1;  map<string, Parameter> parameters = 2; }
  message InferRequest {
    string model_name = 1;  string model_version = 2;  string id = 3;  map<string, Parameter> parameters = 4;
    repeated Tensor inputs = 5;  repeated WantedOutput outputs = 6;  repeated bytes raw = 7;
  }
  message InferResponse {
    string model_name = 1;  string model_version = 2;  string id = 3;  map<string, Parameter> parameters = 4;
    repeated Tensor outputs = 5;  repeated bytes raw = 6;
  }
  message StreamResponse { string error = 1;  InferResponse response = 2; }

  message ModelMetadata {
    string name = 1;  repeated string versions = 2;  string platform = 3;  repeated Tensor inputs = 4;
    repeated Tensor outputs = 5;
  }
  enum DataType { ${DATA_TYPES} }
  message Config {
    message Input { string name = 1;  DataType data_type = 2;  repeated int64 dims = 4;  bool optional = 8; }
    message Output { string name = 1;  DataType data_type = 2;  repeated int64 dims = 3; }
    message Latest { uint32 num_versions = 1; }
    message VersionPolicy { Latest latest = 1; }
    enum Kind { KIND_AUTO = 0;  KIND_GPU = 1;  KIND_CPU = 2; }
    message Instances { string name = 1;  int32 count = 2;  Kind kind = 4; }
    string name = 1;  string platform = 2;  VersionPolicy version_policy = 3;  int32 max_batch_size = 4;
    repeated Input input = 5;  repeated Output output = 6;  repeated Instances instance_group = 7;  string backend = 17;
  }
  message ModelConfig { Config config = 1; }

  message Statistics {
    message Duration { uint64 count = 1;  uint64 ns = 2; }
    message Stages {
      Duration success = 1;  Duration fail = 2;  Duration queue = 3;  Duration compute_input = 4;
      Duration compute_infer = 5;  Duration compute_output = 6;  Duration cache_hit = 7;  Duration cache_miss = 8;
    }
    message Model {
      string name = 1;  string version = 2;  uint64 last_inference = 3;  uint64 inference_count = 4;
      uint64 execution_count = 5;  Stages inference_stats = 6;
    }
    repeated Model model_stats = 1;
  }
  message Index {
    message Model { string name = 1;  string version = 2;  string state = 3; }
    repeated Model models = 1;
  }
  message Load { string name = 2;  map<string, Empty> parameters = 3; }

  message SystemRegion { string name = 1;  string key = 2;  uint64 offset = 3;  uint64 byte_size = 4; }
  message SystemRegions { map<string, SystemRegion> regions = 1; }
  message CudaRegistration { string name = 1;  bytes raw_handle = 2;  int64 device_id = 3;  uint64 byte_size = 4; }
  message CudaRegion { string name = 1;  uint64 device_id = 2;  uint64 byte_size = 3; }
  message CudaRegions { map<string, CudaRegion> regions = 1; }`,
  { keepCase: true },
);

export type Parameters = Record<string, Record<string, boolean | bigint | number | string>>;
export type Contents = Record<
  'bools' | 'ints' | 'longs' | 'uints' | 'ulongs' | 'floats' | 'doubles' | 'files',
  unknown[]
>;

export interface WireTensor {
  name: string;
  datatype: string;
  shape: bigint[];
  parameters: Parameters;
  contents: Contents | null;
}

/** The messages that are read. Their bytes are views of what they were decoded from. */
export interface Messages {
  Empty: object;
  Named: { name: string; version: string };
  Load: { name: string; parameters: object };
  SystemRegion: { name: string; key: string; offset: bigint; byte_size: bigint };
  CudaRegistration: { name: string; raw_handle: Buffer; device_id: bigint; byte_size: bigint };
  InferRequest: Record<'model_name' | 'model_version' | 'id', string> & {
    parameters: Parameters;
    inputs: WireTensor[];
    outputs: Pick<WireTensor, 'name' | 'parameters'>[];
    raw: Buffer[];
  };
}

export const typeOf = (name: string) => root.lookupType(name);

export const malformed = (error: unknown) =>
  new Problem('bad_request', `The message is not the protobuf that this method takes (${messageOf(error)}).`);

export function decode<Name extends keyof Messages>(name: Name, bytes: Uint8Array): Messages[Name] {
  const type = typeOf(name);
  try {
    const message = type.decode(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    return type.toObject(message, { longs: BigInt, defaults: true }) as Messages[Name];
  } catch (error) {
    throw malformed(error);
  }
}

export function encode(name: string, value: object): Uint8Array {
  const type = typeOf(name);
  return type.encode(type.fromObject(value)).finish();
}
