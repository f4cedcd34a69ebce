import { execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request as httpsRequest } from 'node:https';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Test } from 'tap';
import { condaFolder } from '../../scripts/setup/conda.js';
import { freePorts } from './loopback.js';

const START_LIMIT_MS = 180_000;

async function program(name: string, from: string): Promise<string> {
  const folder = await condaFolder(name, [from]);
  if (folder === undefined) throw new Error(`${name} could not be had from conda-forge.`);
  return join(folder, 'bin', name);
}

/** The path of helm, which is fetched on first use. */
export const findHelm = () => program('helm', 'kubernetes-helm');

function launch(path: string, flags: Record<string, string | number>) {
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  const child = spawn(path, args, { env: {}, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-4000)));
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(child, 'exit').then(() => process.off('exit', kill));
  return { child, log: () => log, stop: async () => void (kill(), await exited) };
}

/** etcd and kube-apiserver on loopback, with RBAC and service-account tokens. There are no nodes, so no pod runs. */
export async function startCluster(t: Test) {
  const etcdPath = await program('etcd', 'etcd');
  const apiServerPath = await program('kube-apiserver', 'kubernetes-server');
  const helmPath = await findHelm();
  const home = mkdtempSync(join(tmpdir(), 'headrace-cluster-'));
  const write = (name: string, content: string) => (writeFileSync(join(home, name), content), join(home, name));
  const [etcdPort, peerPort, port = 0] = await freePorts(3);
  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${etcdPort}`, `http://127.0.0.1:${peerPort}`];
  const url = `https://127.0.0.1:${port}`;
  const adminToken = randomUUID();
  const caFile = join(home, 'apiserver.crt');
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keyFile = write('accounts.key', privateKey.export({ type: 'pkcs1', format: 'pem' }).toString());

  const etcd = launch(etcdPath, {
    'data-dir': join(home, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
  });
  let apiServer: ReturnType<typeof launch> | undefined;
  let controllers: typeof apiServer;
  t.teardown(async () => {
    await Promise.all([controllers?.stop(), apiServer?.stop(), etcd.stop()]);
    rmSync(home, { recursive: true, force: true });
  });

  /** Calls the API, by default as its administrator. */
  function request<T = Record<string, unknown>>(
    method: string,
    path: string,
    body?: object,
    token: string = adminToken,
  ) {
    return new Promise<{ status: number; json: T }>((resolve, reject) => {
      const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
      const headers = { authorization: `Bearer ${token}`, 'content-type': type };
      const call = httpsRequest(url + path, { method, headers, ca: readFileSync(caFile), agent: false }, (response) => {
        const isJson = response.headers['content-type']?.includes('json');
        const answer = (all: string) => ({
          status: response.statusCode ?? 0,
          json: JSON.parse(isJson ? all : '{}') as T,
        });
        resolve(text(response).then(answer));
      });
      call.on('error', reject).end(body && JSON.stringify(body));
    });
  }

  async function startApiServer(): Promise<void> {
    const { child, log } = (apiServer = launch(apiServerPath, {
      'etcd-servers': etcdUrl,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'cert-dir': home,
      'authorization-mode': 'RBAC',
      'token-auth-file': write('tokens.csv', `${adminToken},admin,admin,system:masters\n`),
      'service-account-issuer': url,
      'service-account-key-file': keyFile,
      'service-account-signing-key-file': keyFile,
      'service-cluster-ip-range': '10.96.0.0/24',
    }));
    const answers = async (path: string) => (await request('GET', path).catch(() => undefined))?.status === 200;
    const deadline = performance.now() + START_LIMIT_MS;
    while (!((await answers('/readyz')) && (await answers('/api/v1/namespaces/default')))) {
      if (child.exitCode !== null || performance.now() > deadline) throw new Error(`No API server:\n${log()}`);
      await setTimeout(250);
    }
  }

  /** Writes a kubeconfig, and gives its path. */
  function kubeconfigFor(token: string, namespace = 'default'): string {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority': caFile } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
      'current-context': 'test',
    };
    return write(`${randomUUID()}.kubeconfig`, JSON.stringify(config));
  }

  /** What a pod of this service account would be given. */
  async function tokenOf(account: string, namespace = 'default'): Promise<string> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
    const { status, json } = await request<{ status: { token: string } }>('POST', path, { spec: {} });
    if (status !== 201) throw new Error(`No token for ${account}: ${JSON.stringify(json)}`);
    return json.status.token;
  }

  await startApiServer();
  const kubeconfig = kubeconfigFor(adminToken);
  /** Runs helm as the administrator, and gives what it prints. */
  const helm = async (...args: string[]) =>
    (await promisify(execFile)(helmPath, args, { env: { HOME: home, KUBECONFIG: kubeconfig } })).stdout;
  return {
    url,
    caFile,
    kubeconfig,
    helmPath,
    helm,
    request,
    kubeconfigFor,
    tokenOf,
    startApiServer,
    /** Jobs then get their pods, whose status is the test's to set. */
    startJobController: () => {
      const flags = { kubeconfig, controllers: 'job,garbagecollector', 'leader-elect': 'false', 'secure-port': 0 };
      controllers = launch(join(dirname(apiServerPath), 'kube-controller-manager'), flags);
    },
    stopApiServer: async () => apiServer?.stop(),
    /** SIGSTOP makes it take connections and never answer, until SIGCONT. */
    signalApiServer: (signal: 'SIGSTOP' | 'SIGCONT') => apiServer?.child.kill(signal),
  };
}
