// The gRPC port: its connections, and the way from a call to its method.
import { once } from 'node:events';
import { type IncomingHttpHeaders, performServerHandshake, type ServerHttp2Stream } from 'node:http2';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { unzipSync } from 'node:zlib';
import type { FastifyBaseLogger } from 'fastify';
import { Histogram } from 'prom-client';
import { readCertificate } from '../../access/tls.js';
import type { Tokens } from '../../access/tokens.js';
import { toProblem } from '../../addon/faults.js';
import { withResolvers } from '../../base/promises.js';
import { messageOf, Problem } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';
import { requestIdOf } from '../../http/requests.js';
import type { Drainable } from '../../shutdown.js';
import { codingOf, InferenceStream, inferOnce } from './inference.js';
import { type GrpcServices, type Method, methodsOf, PROBES, roleFor, SERVICE } from './methods.js';
import { malformed } from './schema.js';
import { statusOf } from './status.js';
import { type Connection, type Prefix, Rpc } from './wire.js';

const INFER = `${SERVICE}/ModelInfer`;
const STREAM = `${SERVICE}/ModelStreamInfer`;

/** What a client may send of a call that the server is not reading, like a socket's buffer. A photo fits in one go. */
const WINDOW_BYTES = 2 ** 20;
/** The calls' windows are the bound, so the connection's own need not be. */
const CONNECTION_WINDOW_BYTES = 2 ** 30;
/** Node counts unsent responses against this, in megabytes. They are in the budget already. */
const SESSION_MEMORY = 2 ** 20;
/** For the methods beside inference, whose messages are read to the heap. */
const SMALL_MESSAGE_BYTES = 16 * 1024;
const KEEP_ALIVE_MS = 60_000;

export class GrpcServer implements Drainable {
  readonly server: Server;
  readonly durations = new Histogram({
    name: 'headrace_grpc_request_duration_seconds',
    help: 'gRPC requests by method; each request of a stream counts',
    labelNames: ['method', 'status'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [],
  });
  private readonly methods: Map<string, Method>;
  private readonly connections = new Set<Connection>();
  /** Also those that are still in their TLS handshake. */
  private readonly sockets = new Set<Socket>();
  private readonly streams = new Set<Rpc>();
  private readonly ended = withResolvers();
  readonly closed = this.ended.promise;
  private refusal: Problem | undefined;

  constructor(
    private readonly services: GrpcServices,
    private readonly tokens: Tokens | undefined,
    private readonly log: FastifyBaseLogger,
  ) {
    const { settings } = services;
    this.methods = methodsOf(services);
    const certificate = readCertificate(settings);
    const options = { noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS };
    const tls = { ...certificate, ALPNProtocols: ['h2'], handshakeTimeout: settings.stallSeconds * 1000 };
    const connect = (socket: Socket) => this.connect(socket);
    this.server = certificate ? createTlsServer({ ...options, ...tls }, connect) : createServer(options, connect);
    this.server.maxConnections = settings.maxConnections;
    this.server.on('tlsClientError', (_error, socket: Socket) => socket.destroy());
    this.server.on('connection', (socket) => this.sockets.add(socket.once('close', () => this.sockets.delete(socket))));
  }

  /** Gives the port, or undefined where the settings name none. */
  async listen(): Promise<number | undefined> {
    const { host, grpcPort } = this.services.settings;
    if (grpcPort === undefined) return undefined;
    try {
      await once(this.server.listen({ host, port: grpcPort, backlog: 4096 }), 'listening');
    } catch (error) {
      const cause = `Cannot listen for gRPC on ${host}:${grpcPort} (${messageOf(error)})`;
      throw new Error(`${cause}. Set HEADRACE_GRPC_PORT or HEADRACE_HOST.`, { cause: error });
    }
    this.server.on('error', (err) => this.log.error({ err }, 'A gRPC connection could not be accepted'));
    const { port } = this.server.address() as AddressInfo;
    this.log.info(`gRPC is on ${host}:${port}`);
    return port;
  }

  /** Clients are told to go elsewhere. Calls under way finish, and streams answer what they have read. */
  drain(reason: string): void {
    this.refusal = new Problem('shutting_down', `${reason}. Retry, or use another replica.`);
    this.server.close(() => this.ended.resolve());
    for (const { session } of this.connections) session.close();
    for (const rpc of this.streams) rpc.stopReading(this.refusal);
  }

  close(): void {
    for (const socket of [...[...this.connections].map(({ socket }) => socket), ...this.sockets]) socket.destroy();
  }

  private connect(socket: Socket): void {
    if (this.refusal) return void socket.destroy();
    const { maxQueuedCalls, maxStreams, stallSeconds } = this.services.settings;
    const session = performServerHandshake(socket, {
      maxSessionMemory: SESSION_MEMORY,
      maxOutstandingPings: maxQueuedCalls + maxStreams,
      settings: {
        initialWindowSize: WINDOW_BYTES,
        maxFrameSize: WINDOW_BYTES,
        maxConcurrentStreams: maxQueuedCalls + maxStreams,
      },
    });
    const connection = { socket, session, closed: new Promise<void>((resolve) => socket.once('close', resolve)) };
    const silent = setTimeout(() => socket.destroy(), stallSeconds * 1000);
    this.connections.add(connection);
    void connection.closed.then(() => {
      clearTimeout(silent);
      this.connections.delete(connection);
    });
    session.once('remoteSettings', () => {
      clearTimeout(silent);
      if (!session.destroyed) session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
    });
    session.on('error', (error) => this.log.debug({ reason: messageOf(error) }, 'A gRPC connection failed'));
    session.on('stream', (stream, headers) => void this.answer(stream, headers, connection));
  }

  private async answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, connection: Connection): Promise<void> {
    const startedAt = performance.now();
    if (!/^application\/grpc(\+proto)?(;|$)/.test(headers['content-type'] ?? '')) return refuseOthers(stream);
    const reqId = requestIdOf({ headers });
    const rpc = new Rpc(stream, headers, connection, this.services, reqId);
    const path = headers[':path']?.slice(1) ?? '';
    const isKnown = path === INFER || path === STREAM || this.methods.has(path);
    const report = (since: number, problem?: Problem) => {
      const labels = { method: isKnown ? path.slice(path.indexOf('/') + 1) : 'unknown', status: statusOf(problem) };
      const ms = performance.now() - since;
      this.durations.observe(labels, ms / 1000);
      if (problem?.isServerFault) this.log.error({ reqId, ...labels, err: problem.cause ?? problem }, problem.message);
      else this.log.debug({ reqId, ...labels, ms: Math.round(ms) }, 'A gRPC request was answered');
    };
    let problem: Problem | undefined;
    let isServedStream = false;
    try {
      const verdict = PROBES.includes(path) ? undefined : (this.refusal ?? this.tokens?.check(headers, roleFor(path)));
      if (verdict instanceof Problem) throw verdict;
      if (!isKnown) throw new Problem('not_found', `This server has no method ${quote(path)}.`);
      rpc.limitTime();
      if (path === STREAM) {
        this.addStream(rpc);
        isServedStream = true;
        await new InferenceStream(this.services, rpc, report).serve().finally(() => this.streams.delete(rpc));
      } else {
        const prefix = await rpc.next({ mayIdle: false });
        if (!prefix) throw new Problem('bad_request', 'The request has no message.');
        const method = this.methods.get(path);
        if (method) await rpc.send([await method(await this.readSmall(rpc, prefix))], true);
        else await inferOnce(this.services, rpc, prefix);
      }
    } catch (error) {
      problem = toProblem(error);
    }
    rpc.end(problem);
    if (!isServedStream) report(startedAt, problem);
  }

  private addStream(rpc: Rpc): void {
    const { maxStreams } = this.services.settings;
    if (this.streams.size < maxStreams) return void this.streams.add(rpc);
    const detail = `The server has ${maxStreams} gRPC streams open. Retry, or raise HEADRACE_MAX_STREAMS.`;
    throw new Problem('too_many_connections', detail);
  }

  private async readSmall(rpc: Rpc, { length, isCompressed }: Prefix): Promise<Uint8Array> {
    if (length > SMALL_MESSAGE_BYTES) {
      throw new Problem(
        'too_large',
        `The gRPC message has ${length} bytes, and this method takes ${SMALL_MESSAGE_BYTES}.`,
      );
    }
    if (isCompressed) codingOf(rpc);
    const bytes = Buffer.allocUnsafe(length);
    await rpc.read(bytes);
    try {
      return isCompressed ? unzipSync(bytes, { maxOutputLength: SMALL_MESSAGE_BYTES }) : bytes;
    } catch (error) {
      throw malformed(error);
    }
  }
}

/** A web page can send only such requests, which is why this port needs no check of hosts and origins. */
function refuseOthers(stream: ServerHttp2Stream): void {
  stream.on('error', () => undefined);
  if (!stream.destroyed && !stream.closed) stream.respond({ ':status': 415 }, { endStream: true });
}
