// A plain gRPC client. The deep test, with Triton's own, is what checks the fields' numbers.
import { on } from 'node:events';
import * as grpc from '@grpc/grpc-js';
import type { Test } from 'tap';
import { encode, typeOf } from '../../src/triton/grpc/schema.js';

export const SERVICE = '/inference.GRPCInferenceService';

export interface Response {
  id: string;
  parameters: Record<string, object>;
  outputs: { name: string; datatype: string; shape: number[] }[];
  raw: Buffer[];
}

export interface Streamed {
  error: string;
  response: Response;
}

interface Options {
  headers?: Record<string, string>;
  deadline?: number;
}

/** Bytes go as they are. */
export const writerOf = (type: string) => (value: object) =>
  Buffer.from(value instanceof Uint8Array ? value : encode(type, value));

const readerOf =
  <T>(type: string) =>
  (bytes: Buffer) =>
    typeOf(type).toObject(typeOf(type).decode(bytes), { longs: Number, defaults: true }) as T;

export const failureOf = ({ code, details, metadata }: grpc.ServiceError) => ({
  status: grpc.status[code],
  detail: details,
  code: metadata.get('headrace-code')[0],
});

/** How a call failed. It rejects if the call did not. */
export const refusalOf = (call: Promise<unknown>) =>
  call.then(() => Promise.reject(new Error('The call succeeded')), failureOf);

export function connect(t: Test, port = 0, options: grpc.ChannelOptions = {}, ca?: Buffer) {
  const credentials = ca ? grpc.credentials.createSsl(ca) : grpc.credentials.createInsecure();
  const own = {
    'grpc.max_receive_message_length': -1,
    'grpc.use_local_subchannel_pool': 1,
    'grpc.enable_http_proxy': 0,
  };
  const client = new grpc.Client(`127.0.0.1:${port}`, credentials, { ...own, ...options });
  t.teardown(() => client.close());
  const metadataOf = (headers = {}) => grpc.Metadata.fromHttp2Headers(headers);

  function call<T>(path: string, takes: string, gives: string, request: object, { headers, deadline }: Options = {}) {
    return new Promise<T>((resolve, reject) => {
      const done = (error: Error | null, answer?: T) => (error ? reject(error) : resolve(answer as T));
      client.makeUnaryRequest(
        path,
        writerOf(takes),
        readerOf<T>(gives),
        request,
        metadataOf(headers),
        { deadline },
        done,
      );
    });
  }

  function stream(headers?: Record<string, string>) {
    const [writer, reader] = [writerOf('InferRequest'), readerOf<Streamed>('StreamResponse')];
    const duplex = client.makeBidiStreamRequest(`${SERVICE}/ModelStreamInfer`, writer, reader, metadataOf(headers));
    const ended = new Promise<ReturnType<typeof failureOf>>((resolve) => {
      duplex.on('error', () => undefined).once('status', (status: grpc.ServiceError) => resolve(failureOf(status)));
    });
    const responses = on(duplex, 'data');
    return { duplex, ended, next: async () => ((await responses.next()).value as [Streamed])[0] };
  }

  const infer = (request: object, options?: Options) =>
    call<Response>(`${SERVICE}/ModelInfer`, 'InferRequest', 'InferResponse', request, options);
  return { call, infer, stream };
}
