import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';

export type Body = Uint8Array | FormData | string | object;

export interface Answer {
  status: number;
  headers: Headers;
  bytes: Buffer;
  /** Empty unless the answer is JSON. */
  json: Record<string, unknown>;
}

/** Gives the port that it took. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** For programs that cannot take a free port by themselves. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer());
  const ports = await Promise.all(servers.map(listen));
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Calls the server at `address`. A path without a leading slash is under /v1/pipelines/. */
export async function call(
  address: string,
  method: string,
  path: string,
  body?: Body,
  headers?: Record<string, string>,
): Promise<Answer> {
  const isRaw = body instanceof Uint8Array || body instanceof FormData || typeof body !== 'object';
  const url = new URL(path, `http://${address}/v1/pipelines/`);
  const response = await fetch(url, { method, headers, body: isRaw ? body : JSON.stringify(body) });
  const bytes = Buffer.from(await response.arrayBuffer());
  const isJson = response.headers.get('content-type')?.includes('json');
  const json = (isJson ? JSON.parse(bytes.toString()) : {}) as Answer['json'];
  return { status: response.status, headers: response.headers, bytes, json };
}
