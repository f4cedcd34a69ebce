import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { leakViewSchema, memoryViewSchema } from '#src/memory/schemas.js';
import { statsViewSchema } from '#src/routes/stats-view.js';
import type { Device, Spec } from './spec.js';

const HOST = '127.0.0.1';
const START_TIMEOUT_MS = 60_000;
/** USER_HZ, which Linux fixes for user space. */
const TICKS_PER_SECOND = 100;

const totalsSchema = z.object({ files: z.int(), samples: z.int() });
const gpuNamesSchema = z.object({ gpus: z.array(z.object({ name: z.string() })) });
const timeoutSchema = z.object({ cause: z.object({ code: z.literal('UND_ERR_HEADERS_TIMEOUT') }) });

async function twoFreePorts(): Promise<[number, number]> {
  const probes = [0, 1].map(() => createServer().listen(0, HOST));
  await Promise.all(probes.map((probe) => once(probe, 'listening')));
  const ports = probes.map((probe) => (probe.address() as AddressInfo).port);
  await Promise.all(probes.map((probe) => once(probe.close(), 'close')));
  return ports as [number, number];
}

/** A size from the kernel's status of a process. */
export function statusBytes({ pid }: ChildProcess, field: string): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return 1024 * Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(status)?.[1]);
}

/** A server in a process of its own, on loopback. */
export class Server {
  readonly #process: ChildProcess;
  readonly origin: string;
  readonly grpcOrigin: string;

  private constructor(process: ChildProcess, port: number, grpcPort: number) {
    this.#process = process;
    this.origin = `http://${HOST}:${port}`;
    this.grpcOrigin = `http://${HOST}:${grpcPort}`;
  }

  /** Starts a server, lends it to `work`, and ends it. Only a `stateDir` that was given outlives it. */
  static async with<T>(
    device: Device,
    work: (server: Server) => Promise<T>,
    dataRoot?: string,
    stateDir?: string,
    { env = {}, script = new URL('serve.js', import.meta.url) }: { env?: NodeJS.ProcessEnv; script?: URL } = {},
  ): Promise<T> {
    const [[port, grpcPort], state] = [
      await twoFreePorts(),
      stateDir ?? mkdtempSync(join(tmpdir(), 'headrace-state-')),
    ];
    const settings = {
      HEADRACE_HOST: HOST,
      HEADRACE_PORT: `${port}`,
      HEADRACE_GRPC_PORT: `${grpcPort}`,
      HEADRACE_DEVICE: device,
      HEADRACE_STATE_DIR: state,
      ...(dataRoot && { HEADRACE_DATA_ROOTS: dataRoot }),
    };
    const child = fork(script, {
      env: { ...process.env, ...settings, ...env },
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    const exit = once(child, 'exit');
    try {
      const server = new Server(child, port, grpcPort);
      await server.#ready();
      return await work(server);
    } finally {
      child.kill('SIGKILL');
      await exit;
      if (!stateDir) rmSync(state, { recursive: true });
    }
  }

  async #ready(): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await this.request('GET', '/readyz').catch(() => undefined))) {
      if (!this.#process.connected || Date.now() > deadline) throw new Error('the server did not start');
      await sleep(50);
    }
  }

  async request(method: string, path: string, body?: Spec | Buffer): Promise<Buffer> {
    const isFrame = Buffer.isBuffer(body);
    const response = await fetch(this.origin + path, {
      method,
      headers: body ? { 'content-type': isFrame ? 'application/x-safetensors' : 'application/json' } : {},
      body: isFrame ? body : JSON.stringify(body),
    });
    const answer = Buffer.from(await response.arrayBuffer());
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${answer.toString()}`);
    return answer;
  }

  async #json<T>(schema: z.ZodType<T>, method: string, path: string): Promise<T> {
    return schema.parse(JSON.parse(String(await this.request(method, path))));
  }

  async put(spec: Spec): Promise<void> {
    await this.request('PUT', `/v1/pipelines/${spec.name}`, spec);
  }

  async destroy(spec: Spec): Promise<void> {
    await this.request('DELETE', `/v1/pipelines/${spec.name}`);
  }

  async release(): Promise<void> {
    await this.request('POST', '/v1/admin/memory/release');
  }

  /** A GPU clears each block that it hands out while it may hold the bytes of another pipeline, even one that is gone. */
  async emptyGpu(): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    const holdsAny = async () =>
      (await this.memory()).pools.some((pool) => pool.kind === 'device' && pool.live_bytes + pool.cached_bytes > 0);
    while (await holdsAny()) {
      if (Date.now() > deadline) throw new Error('the GPU kept memory after its last pipeline');
      await this.release();
    }
  }

  async memory() {
    return this.#json(memoryViewSchema, 'GET', '/v1/admin/memory');
  }

  async stats(spec: Spec) {
    return this.#json(statsViewSchema, 'GET', `/v1/pipelines/${spec.name}/stats`);
  }

  /** Waits until the reader's files are counted. */
  async index(spec: Spec): Promise<z.infer<typeof totalsSchema>> {
    return this.#json(totalsSchema, 'POST', `/v1/pipelines/${spec.name}/index`).catch((error: unknown) => {
      // `fetch` gives up after five minutes, and asking again joins the count that is under way.
      if (timeoutSchema.safeParse(error).success) return this.index(spec);
      throw error;
    });
  }

  async gpuName(): Promise<string | undefined> {
    return (await this.#json(gpuNamesSchema, 'GET', '/readyz')).gpus[0]?.name;
  }

  async leaks() {
    return this.#json(leakViewSchema, 'GET', '/v1/admin/leaks');
  }

  /** As the kernel counts it, not as the server says. */
  rssBytes(): number {
    return statusBytes(this.#process, 'VmRSS');
  }

  /** The kernel's high-water mark since the process began, which misses no spike. */
  peakRssBytes(): number {
    return statusBytes(this.#process, 'VmHWM');
  }

  descriptors(): number {
    return readdirSync(`/proc/${this.#process.pid}/fd`).length;
  }

  /** To the nanosecond, unlike `cpuSeconds`, but only of the threads that are alive. */
  threadSeconds(): number {
    const tasks = `/proc/${this.#process.pid}/task`;
    return readdirSync(tasks).reduce(
      (sum, id) => sum + parseInt(readFileSync(`${tasks}/${id}/schedstat`, 'utf8')) / 1e9,
      0,
    );
  }

  cpuSeconds(): number {
    const stat = readFileSync(`/proc/${this.#process.pid}/stat`, 'utf8');
    const [user, system] = stat
      .slice(stat.lastIndexOf(')') + 2)
      .split(' ')
      .slice(11, 13);
    return (Number(user) + Number(system)) / TICKS_PER_SECOND;
  }
}
