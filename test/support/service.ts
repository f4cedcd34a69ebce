import { on, once } from 'node:events';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import type { Test } from 'tap';
import { WebSocket } from 'ws';
import { buildApp } from '../../src/app.js';
import type { MemoryView } from '../../src/memory/schemas.js';
import { loadSettings } from '../../src/settings.js';
import type { GrpcServer } from '../../src/triton/grpc/server.js';
import { type Answer, type Body, call } from './loopback.js';

export type { Answer };

/** Waits for a state that the server reaches by itself. */
export async function until(what: string, holds: () => Promise<boolean> | boolean): Promise<void> {
  for (const deadline = Date.now() + 20_000; !(await holds()); await setTimeout(10)) {
    if (Date.now() > deadline) throw new Error(`Timed out waiting until ${what}`);
  }
}

/** The real app on the real addon, on a free loopback port, with a client. */
export class Service {
  private constructor(
    readonly app: FastifyInstance,
    readonly port: number,
    readonly grpcPort: number | undefined,
  ) {}

  static async start(
    t: Test,
    flags: Record<string, string> = {},
    log?: { write(line: string): void },
  ): Promise<Service> {
    const defaults = {
      'state-dir': flags['state-dir'] ?? t.testdir(),
      device: 'cpu',
      'log-level': 'error',
      'shutdown-grace-seconds': '1',
    };
    const app = await buildApp(loadSettings({}, { ...defaults, ...flags }), log);
    await app.listen({ host: '127.0.0.1', port: 0 });
    const grpcPort = await app.getDecorator<GrpcServer>('grpc').listen();
    const service = new Service(app, (app.server.address() as AddressInfo).port, grpcPort);
    t.teardown(() => service.stop());
    return service;
  }

  async stop(): Promise<void> {
    this.app.server.closeAllConnections();
    await this.app.close();
  }

  request(method: string, path: string, body?: Body, headers?: Record<string, string>): Promise<Answer> {
    return call(`127.0.0.1:${this.port}`, method, path, body, headers);
  }

  get = (path: string) => this.request('GET', path);
  post = (path: string, body?: Body, headers?: Record<string, string>) => this.request('POST', path, body, headers);

  async put(name: string, spec: object): Promise<Answer> {
    const answer = await this.request('PUT', name, spec);
    if (answer.status > 201) throw new Error(answer.bytes.toString());
    return answer;
  }

  /** A connection that has sent a POST's head, for clients that fetch cannot play. */
  rawPost(path: string, header: string): Socket {
    const socket = connect(this.port, '127.0.0.1').on('error', () => socket.destroy());
    socket.write(`POST /v1/pipelines/${path} HTTP/1.1\r\nHost: localhost\r\n${header}\r\n\r\n`);
    return socket;
  }

  async stream(name: string, query = '') {
    const socket = new WebSocket(`ws://127.0.0.1:${this.port}/v1/pipelines/${name}/stream${query}`);
    const messages = on(socket, 'message');
    const closed = new Promise<number>((resolve) => socket.once('close', resolve));
    await once(socket, 'open');
    const next = async () => ((await messages.next()).value as [Buffer])[0];
    return { socket, closed, next, nextJson: async () => JSON.parse((await next()).toString()) as unknown };
  }

  async liveBytes(purpose?: string): Promise<number> {
    const { owners } = (await this.get('/v1/admin/memory')).json as MemoryView;
    return owners.reduce((sum, owner) => sum + (owner.purpose === (purpose ?? owner.purpose) ? owner.bytes : 0), 0);
  }

  /** Asserts that every lease goes back, with no help from a release or a collection. */
  async drains(t: Test): Promise<void> {
    await t.resolves(
      until('no pool memory is live', async () => (await this.liveBytes()) === 0),
      'no pool memory stays live',
    );
  }
}
