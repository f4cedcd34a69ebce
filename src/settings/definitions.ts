import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { cpuCount, memoryLimitBytes } from './system-limits.js';
import { dataRoot, dnsLabel, hostName, items, oneOf, origin, size, token, whole } from './values.js';

/** The rest of the limit is for Node, sockets, codecs and the CUDA runtime. */
const HOST_BUDGET_SHARE = 0.6;

const unset = (): string | undefined => undefined;

/** `fallback` is the default as a user would type it, or else words for `computed`. */
function setting<T>(schema: z.ZodType<T, string>, fallback: string, doc: string, computed?: (env: Env) => T) {
  return { schema, fallback, doc, computed };
}

const list = (item: z.ZodType<string, string>, doc: string) =>
  setting(items().pipe(z.array(item)), 'none', doc, () => []);
const tokensFile = (role: string) =>
  setting(z.string(), 'none', `A file of further ${role} tokens, which may change while the server runs`, unset);
const trueOrFalse = z.stringbool('true or false');
const onOrOff = z.stringbool('on or off');

export type Env = Record<string, string | undefined>;

const userStateDir = (env: Env) =>
  join(env.XDG_STATE_HOME?.startsWith('/') ? env.XDG_STATE_HOME : join(homedir(), '.local', 'state'), 'headrace');

export const definitions = {
  host: setting(z.string(), '127.0.0.1', 'The address to listen on'),
  port: setting(whole(0, 65535), '8000', 'The port to listen on; 0 takes a free one'),
  grpcPort: setting<number | undefined>(
    whole(0, 65535),
    'none',
    "A port for Triton's protocol over gRPC",
    () => undefined,
  ),
  apiTokens: list(token, 'Comma-separated bearer tokens'),
  adminTokens: list(token, 'Bearer tokens that also open /v1/admin/*'),
  runTokens: list(token, 'Bearer tokens that may read, run, feed and stream, but change nothing'),
  metricsTokens: list(token, 'Bearer tokens that open /metrics alone'),
  apiTokensFile: tokensFile('API'),
  adminTokensFile: tokensFile('admin'),
  runTokensFile: tokensFile('run'),
  metricsTokensFile: tokensFile('metrics'),
  allowUnauthenticated: setting(trueOrFalse, 'false', 'Serve an address other than loopback without tokens'),
  allowedHosts: list(hostName, 'Further names that a server without tokens answers to'),
  allowedOrigins: list(origin, 'Other sites whose pages may call the server'),
  tlsCert: setting(z.string(), 'none', 'A PEM file with the certificate chain, to serve HTTPS', unset),
  tlsKey: setting(z.string(), 'none', 'A PEM file with its private key', unset),
  sharedMemory: setting(onOrOff, 'on when listening on loopback', 'Whether streams may ask for slots', () => true),
  registerSharedMemory: setting(
    onOrOff,
    'off',
    'Whether clients may register their own regions by name, as with Triton',
  ),
  device: setting(oneOf('auto', 'cpu', 'gpu'), 'auto', 'auto, cpu or gpu; gpu without a GPU is an error'),
  stateDir: setting(
    z.string(),
    '~/.local/state/headrace',
    'Where pipelines and dataset indexes are kept',
    userStateDir,
  ),
  store: setting(oneOf('folder', 'kubernetes'), 'folder', 'Where specs live: the state folder, or ConfigMaps'),
  storeNamespace: setting(dnsLabel(), "the pod's own", 'The namespace of those ConfigMaps', unset),
  storeGroup: setting(dnsLabel(), 'headrace', 'Servers of one group share their pipelines'),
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
  storageTries: setting(whole(1, 100_000), '8', 'Tries in a row at a failing store or mount before a stream ends'),
  logLevel: setting(oneOf('debug', 'info', 'warn', 'error', 'silent'), 'info', 'debug, info, warn, error or silent'),
  threads: setting(whole(1, 1024), "the cgroup's CPUs", "The engine's CPU threads", () => cpuCount()),
  socketThreads: setting(
    whole(0, 256),
    "half of the cgroup's CPUs, up to 8; 0 under 4 CPUs",
    'The most threads that move the bytes of streams; 0 leaves that to the main thread',
    () => (cpuCount() < 4 ? 0 : Math.min(8, Math.floor(cpuCount() / 2))),
  ),
  readerThreads: setting(
    whole(1, 256),
    "a quarter of the cgroup's CPUs, from 1 to 8",
    'The most threads that run readers; a pipeline keeps to one',
    () => Math.max(1, Math.min(8, Math.floor(cpuCount() / 4))),
  ),
  pollMicroseconds: setting(
    whole(0, 10_000),
    '2000, or 0 under 8 CPUs',
    "How long a stream's thread polls around a lone call before it sleeps",
    () => (cpuCount() < 8 ? 0 : 2000),
  ),
  hostMemoryLimit: setting(size(), "60% of the cgroup's limit", 'The budget of the host and pinned pools', () =>
    Math.floor(memoryLimitBytes() * HOST_BUDGET_SHARE),
  ),
  gpuMemoryLimit: setting(size(), '90% of the card', "The budget of each GPU's pool", () => 0),
  idleReleaseSeconds: setting(whole(1, 2_000_000), '60', 'Pool memory unused for this long goes back to the system'),
  maxFrameBytes: setting(size(), '256Mi', 'The largest request body, or WebSocket or gRPC message'),
  maxOutputBytes: setting(size(), '2Gi', "The most bytes in one call's outputs"),
  maxHeaderBytes: setting(size(), '4Mi', 'The largest JSON header of a frame'),
  maxPixels: setting(whole(1, 2 ** 40), '134217728', 'The most pixels in one decoded image'),
  videoDeadlineSeconds: setting(whole(1), '120', 'The time for scanning a video, or decoding one run of its frames'),
  maxSpecBytes: setting(size(), '1Mi', 'The largest spec. One of type application/x-dali may be four times as large'),
  maxNodes: setting(whole(1, 2048), '512', 'The most nodes in a spec'),
  maxBatchSize: setting(whole(1, 2 ** 20), '8192', 'The largest batch_size'),
  maxFedBatches: setting(whole(1), '16', 'The most batches waiting at one input'),
  maxStreamFrames: setting(whole(1), '32', 'Frames in flight at which a stream stops reading'),
  maxStreamBytes: setting(size(), '256Mi', 'Bytes of frames and unsent answers at which a stream stops reading'),
  maxPipelines: setting(whole(1), '1024', 'The most pipelines'),
  maxStreams: setting(whole(1), '2048', 'The most open streams'),
  maxConnections: setting(whole(1), '2048', 'The most connections to each port'),
  maxQueuedCalls: setting(whole(1), '1024', 'The most HTTP and gRPC calls that arrive, wait or run at once'),
  stallSeconds: setting(whole(1, 300), '10', 'How long a client may hold up its request, or memory that others need'),
  stuckSeconds: setting(
    whole(1),
    '300',
    'Liveness fails once a thread of the engine has made no progress for this long',
  ),
  shutdownDelaySeconds: setting(whole(0, 3600), '0', 'After SIGTERM, how long it still takes calls while not ready'),
  shutdownGraceSeconds: setting(whole(1, 3600), '10', 'After that, how long accepted work may take'),
};
