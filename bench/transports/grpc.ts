// ModelInfer with little more than HTTP/2, so that the client's cost hides nothing of the server's.
import { connect } from 'node:http2';
import { encode, typeOf } from '#src/triton/grpc/schema.js';
import { datatypeOf, dtypeByDatatype } from '#src/triton/messages.js';
import { inputName, type Spec } from '../support/spec.js';
import type { Connection } from './connection.js';

const HEADERS = {
  ':method': 'POST',
  ':path': '/inference.GRPCInferenceService/ModelInfer',
  'content-type': 'application/grpc',
  'grpc-timeout': '60S',
};
const PREFIX_BYTES = 5;
const responseType = typeOf('InferResponse');

interface Response {
  outputs: [{ datatype: string; shape: number[] }];
  raw: [Buffer];
}

function outputIn(message: Buffer) {
  const { outputs, raw } = responseType.toObject(responseType.decode(message), { longs: Number }) as Response;
  const dtype = dtypeByDatatype.get(outputs[0].datatype);
  if (!dtype) throw new Error(`the output is ${outputs[0].datatype}`);
  return { dtype, shape: outputs[0].shape, data: new Uint8Array(raw[0]) };
}

/** A batch's samples must have one shape. */
export function connectGrpc(origin: string, spec: Spec): Connection {
  const session = connect(origin);
  // Its calls fail with it, and a server that is ended while it is idle is no fault.
  session.on('error', () => undefined);
  return {
    prepare(batch) {
      const { dtype = 'uint8', shape = [] } = batch[0] ?? {};
      const inputs = [{ name: inputName(spec), datatype: datatypeOf(dtype), shape: [batch.length, ...shape] }];
      const raw = [Buffer.concat(batch.map(({ data }) => data))];
      const request = Buffer.concat([
        Buffer.alloc(PREFIX_BYTES),
        encode('InferRequest', { model_name: spec.name, inputs, raw }),
      ]);
      request.writeUInt32BE(request.length - PREFIX_BYTES, 1);
      return async (inspect) => {
        const chunks: Buffer[] = [];
        await new Promise((resolve, reject) => {
          const stream = session.request(HEADERS).on('error', reject);
          const judge = (headers: Record<string, unknown>) => {
            if ((headers['grpc-status'] ?? '0') !== '0') reject(new Error(String(headers['grpc-message'])));
          };
          stream.on('response', judge).on('trailers', judge).on('end', resolve);
          stream.on('data', (chunk: Buffer) => chunks.push(chunk)).end(request);
        });
        inspect?.(outputIn(Buffer.concat(chunks).subarray(PREFIX_BYTES)));
      };
    },
    close: () => session.destroy(),
  };
}
