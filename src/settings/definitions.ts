import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { cpuCount, memoryLimitBytes } from './system-limits.js';
import { dataRoot, dnsLabel, hostName, items, oneOf, origin, size, token, tokenItems, whole } from './values.js';

/** The rest of the limit is for Node, sockets, codecs and the CUDA runtime. */
const HOST_BUDGET_SHARE = 0.6;

const unset = (): string | undefined => undefined;

/** `fallback` is the default as a user would type it, or else words for `computed`. */
function setting<T>(schema: z.ZodType<T, string>, fallback: string, doc: string, computed?: (env: Env) => T) {
  return { schema, fallback, doc, computed };
}

const list = (item: z.ZodType<string, string>, doc: string) =>
  setting(items().pipe(z.array(item)), 'none', doc, () => []);
const tokens = (doc: string) => setting(tokenItems().pipe(z.array(token)), 'none', doc, () => []);
const tokensFile = (role: string) =>
  setting(z.string(), 'none', `A file of more ${role} tokens, which is reloaded when it changes`, unset);
const trueOrFalse = z.stringbool('true or false');
const onOrOff = z.stringbool('on or off');

export type Env = Record<string, string | undefined>;

const userStateDir = (env: Env) =>
  join(env.XDG_STATE_HOME?.startsWith('/') ? env.XDG_STATE_HOME : join(homedir(), '.local', 'state'), 'headrace');

export const definitions = {
  host: setting(z.string(), '127.0.0.1', 'The address to listen on'),
  port: setting(whole(0, 65535), '8000', 'The port to listen on; 0 picks a free one'),
  grpcPort: setting<number | undefined>(
    whole(0, 65535),
    'none',
    "A port for Triton's protocol over gRPC",
    () => undefined,
  ),
  apiTokens: tokens('Comma-separated bearer tokens that may store, delete and run pipelines'),
  adminTokens: tokens('Bearer tokens that may also call /v1/admin/*'),
  runTokens: tokens('Bearer tokens that may read, run, feed and stream, but change nothing'),
  metricsTokens: tokens('Bearer tokens that may only read /metrics'),
  apiTokensFile: tokensFile('API'),
  adminTokensFile: tokensFile('admin'),
  runTokensFile: tokensFile('run'),
  metricsTokensFile: tokensFile('metrics'),
  allowUnauthenticated: setting(trueOrFalse, 'false', 'Serve an address other than loopback without tokens'),
  allowedHosts: list(hostName, 'More host names that a server without tokens accepts'),
  allowedOrigins: list(origin, 'Origins whose web pages may call the server (CORS)'),
  tlsCert: setting(z.string(), 'none', 'A PEM file with the certificate chain, to serve HTTPS', unset),
  tlsKey: setting(z.string(), 'none', 'A PEM file with its private key', unset),
  sharedMemory: setting(
    onOrOff,
    'on when listening on loopback',
    'Whether streams may use shared memory and CUDA IPC',
    () => true,
  ),
  registerSharedMemory: setting(
    onOrOff,
    'off',
    'Whether clients may register their own shared-memory regions, as with Triton',
  ),
  device: setting(oneOf('auto', 'cpu', 'gpu'), 'auto', 'auto, cpu or gpu; gpu without a GPU is an error'),
  stateDir: setting(
    z.string(),
    '~/.local/state/headrace',
    'Where pipelines and dataset indexes are kept',
    userStateDir,
  ),
  store: setting(
    oneOf('folder', 'kubernetes'),
    'folder',
    'Where specs are stored: folder (the state folder) or kubernetes (ConfigMaps)',
  ),
  storeNamespace: setting(dnsLabel(), "the pod's own", 'The namespace of those ConfigMaps', unset),
  storeGroup: setting(dnsLabel(), 'headrace', 'Replicas with the same group name share their pipelines'),
  dataRoots: list(
    dataRoot,
    'Comma-separated folders, or s3://, https:// and rtsp:// prefixes, that the server may read',
  ),
  httpsTokens: list(z.string(), 'Bearer tokens for the https:// roots: a token, or comma-separated prefix=token'),
  s3RequesterPays: setting(
    trueOrFalse,
    'true if AWS_REQUEST_PAYER is requester',
    'Read requester-pays buckets, at the cost of your own AWS account',
    (env) => env.AWS_REQUEST_PAYER === 'requester',
  ),
  storageTries: setting(whole(1, 100_000), '8', 'How many times failing storage is tried before a stream ends'),
  logLevel: setting(oneOf('debug', 'info', 'warn', 'error', 'silent'), 'info', 'debug, info, warn, error or silent'),
  threads: setting(whole(1, 1024), "the cgroup's CPUs", "The engine's CPU threads", () => cpuCount()),
  socketThreads: setting(
    whole(0, 256),
    "half of the cgroup's CPUs, up to 8; 0 under 4 CPUs",
    'The most worker threads for WebSocket I/O; 0 uses the main thread',
    () => (cpuCount() < 4 ? 0 : Math.min(8, Math.floor(cpuCount() / 2))),
  ),
  readerThreads: setting(
    whole(1, 256),
    "a quarter of the cgroup's CPUs, from 1 to 8",
    'The most worker threads for readers; each pipeline uses one',
    () => Math.max(1, Math.min(8, Math.floor(cpuCount() / 4))),
  ),
  pollMicroseconds: setting(
    whole(0, 10_000),
    '2000, or 0 under 8 CPUs',
    "How long a stream's thread busy-polls while requests arrive one at a time",
    () => (cpuCount() < 8 ? 0 : 2000),
  ),
  hostMemoryLimit: setting(size(), "60% of the cgroup's limit", 'The budget of the host and pinned pools', () =>
    Math.floor(memoryLimitBytes() * HOST_BUDGET_SHARE),
  ),
  gpuMemoryLimit: setting(size(), "90% of the GPU's memory", "The budget of each GPU's pool", () => 0),
  idleReleaseSeconds: setting(whole(1, 2_000_000), '60', 'Pool memory unused for this long goes back to the system'),
  maxFrameBytes: setting(size(), '256Mi', 'The largest request body, or WebSocket or gRPC message'),
  maxOutputBytes: setting(size(), '2Gi', "The most bytes in one call's outputs"),
  maxHeaderBytes: setting(size(), '4Mi', 'The largest JSON header of a frame'),
  maxPixels: setting(whole(1, 2 ** 40), '134217728', 'The most pixels in one decoded image'),
  videoDeadlineSeconds: setting(
    whole(1),
    '120',
    'The time limit for scanning a video, decoding one run of its frames, or decoding a sound',
  ),
  maxSpecBytes: setting(size(), '1Mi', 'The largest spec. One of type application/x-dali may be four times as large'),
  maxNodes: setting(whole(1, 2048), '512', 'The most nodes in a spec'),
  maxBatchSize: setting(whole(1, 2 ** 20), '8192', 'The largest batch_size'),
  maxFedBatches: setting(whole(1), '16', 'The most fed batches that wait at one input'),
  maxStreamFrames: setting(whole(1), '32', 'A stream stops reading when this many requests are in flight'),
  maxStreamBytes: setting(
    size(),
    '256Mi',
    'A stream stops reading when its requests and unsent responses reach this size',
  ),
  maxPipelines: setting(whole(1), '1024', 'The most pipelines'),
  maxStreams: setting(whole(1), '2048', 'The most open streams'),
  maxConnections: setting(whole(1), '2048', 'The most connections to each port'),
  maxQueuedCalls: setting(whole(1), '1024', 'The most HTTP and gRPC requests in progress at once'),
  stallSeconds: setting(
    whole(1, 300),
    '10',
    'How long a client may stall in mid-request, or while it holds memory that others need',
  ),
  stuckSeconds: setting(
    whole(1),
    '300',
    'Liveness fails once a thread of the engine has made no progress for this long',
  ),
  shutdownDelaySeconds: setting(
    whole(0, 3600),
    '0',
    'After SIGTERM, how long the server still accepts requests while it reports not ready',
  ),
  shutdownGraceSeconds: setting(whole(1, 3600), '10', 'After that delay, how long accepted requests have to finish'),
};
