import { createHash } from 'node:crypto';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import t, { type Test } from 'tap';
import { WebSocket } from 'ws';
import { replaceFile } from '../../src/base/files.js';
import { loadSettings } from '../../src/settings.js';
import { type GrpcServices, methodsOf } from '../../src/triton/grpc/methods.js';
import { Service, until } from '../support/service.js';
import { adding } from '../store/rig.js';
import { connect, failureOf, SERVICE } from '../triton/grpc-client.js';

const CALLERS = ['nobody', 'metrics', 'run', 'api', 'admin'];
const tokenOf = (role: string) => `secret-of-${role}`;
const FLAGS = Object.fromEntries(CALLERS.slice(1).map((role) => [`${role}-tokens`, tokenOf(role)]));
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

const regionRoutes = ['system', 'cuda'].flatMap((kind) => [
  `POST /v2/${kind}sharedmemory/region/{region}/register`,
  `POST /v2/${kind}sharedmemory/region/{region}/unregister`,
  `POST /v2/${kind}sharedmemory/unregister`,
  `GET /v2/${kind}sharedmemory/region/{region}/status`,
  `GET /v2/${kind}sharedmemory/status`,
]);
const modelRoutes = ['/v2/models/{name}', '/v2/models/{name}/versions/{version}'].flatMap((model) => [
  ...['', '/config', '/ready', '/stats'].map((path) => `GET ${model}${path}`),
  `POST ${model}/infer`,
]);

/** By the least caller that may use them. */
const ROUTES = {
  nobody: [
    ...['/', '/docs', '/openapi.json', '/spec.schema.json'].map((path) => `GET ${path}`),
    ...['json', 'yaml', 'static/*', 'static/index.html', 'static/swagger-initializer.js'].map(
      (path) => `GET /docs/${path}`,
    ),
    ...['/healthz', '/readyz', '/v2/health/live', '/v2/health/ready'].map((path) => `GET ${path}`),
  ],
  metrics: ['GET /metrics'],
  run: [
    'GET /v1/operators',
    'GET /v1/lists/{hash}',
    'GET /v1/pipelines',
    'GET /v1/pipelines/{name}',
    'GET /v1/pipelines/{name}/revisions',
    'GET /v1/pipelines/{name}/stats',
    'GET /v1/pipelines/{name}/stream',
    ...['run', 'inputs/{input}', 'preview', 'build', 'index', 'stamps'].map(
      (path) => `POST /v1/pipelines/{name}/${path}`,
    ),
    'GET /v2',
    'GET /v2/models/stats',
    'POST /v2/repository/index',
    'POST /v2/repository/models/{name}/load',
    ...modelRoutes,
    ...regionRoutes,
  ],
  api: [
    'POST /v1/pipelines',
    'PUT /v1/pipelines/{name}',
    'DELETE /v1/pipelines/{name}',
    'POST /v1/pipelines/{name}/revisions/{revision}/promote',
    'PUT /v1/lists/{hash}',
    'POST /v2/repository/models/{name}/unload',
  ],
  admin: [
    'GET /v1/admin/memory',
    'GET /v1/admin/memory/history',
    'POST /v1/admin/memory/release',
    'GET /v1/admin/leaks',
  ],
};

const inService = (...names: string[]) => names.map((name) => `${SERVICE}/${name}`);
const METHODS = {
  nobody: ['/grpc.health.v1.Health/Check', ...inService('ServerLive', 'ServerReady')],
  run: inService(
    ...['ServerMetadata', 'RepositoryIndex', 'RepositoryModelLoad'],
    ...['Infer', 'StreamInfer', 'Ready', 'Metadata', 'Config', 'Statistics'].map((name) => `Model${name}`),
    ...['Register', 'Status', 'Unregister'].flatMap((name) => [`SystemSharedMemory${name}`, `CudaSharedMemory${name}`]),
  ),
  api: inService('RepositoryModelUnload'),
};

/** What each of CALLERS gets, where `least` is the first that is let in. */
const expected = (least: string) =>
  CALLERS.map((_, rank) => (rank >= CALLERS.indexOf(least) ? 'in' : rank === 0 ? 'unauthorized' : 'forbidden'));

async function outcomes(attempt: (headers: Record<string, string>) => Promise<unknown>) {
  const codes = await Promise.all(CALLERS.map((role) => attempt(role === 'nobody' ? {} : bearer(tokenOf(role)))));
  return codes.map((code) => (code === 'unauthorized' || code === 'forbidden' ? code : 'in'));
}

/** The routes of the next app, from its router, since OpenAPI leaves out those that are hidden. HEAD goes with GET. */
function watchRoutes(t: Test): Set<string> {
  const routes = new Set<string>();
  const watch = (message: unknown) =>
    void (message as { fastify: FastifyInstance }).fastify.addHook('onRoute', ({ method, url }) => {
      const path = url.replaceAll(/:(\w+)/g, '{$1}').replace(/(?<=.)\/$/, '');
      for (const each of [method].flat()) routes.add(`${each === 'HEAD' ? 'GET' : each} ${path}`);
    });
  subscribe('fastify.initialization', watch);
  t.teardown(() => void unsubscribe('fastify.initialization', watch));
  return routes;
}

t.test('each role against each route, the WebSocket and gRPC', async (t) => {
  const served = watchRoutes(t);
  const service = await Service.start(t, { ...FLAGS, 'grpc-port': '0' });
  t.same(Object.values(ROUTES).flat().sort(), [...served].sort(), 'the table has every route');
  for (const [least, routes] of Object.entries(ROUTES)) {
    for (const route of routes) {
      const [method = '', path = ''] = route.replaceAll(/\{\w+\}/g, 'none').split(' ');
      const got = await outcomes(async (headers) => {
        const { status, bytes } = await service.request(method, path, undefined, headers);
        // Registering a region is refused with 403 for another cause too.
        return status === 401 ? 'unauthorized' : status === 403 && bytes.includes('This route needs') && 'forbidden';
      });
      t.same(got, expected(least), route);
    }
  }

  const opened = await outcomes(async (headers) => {
    const socket = new WebSocket(`ws://127.0.0.1:${service.port}/v1/pipelines/classify/stream`, { headers });
    return new Promise((resolve, reject) => {
      socket.on('open', resolve).on('error', reject);
      socket.on('unexpected-response', (_, { statusCode }) =>
        resolve(statusCode === 403 ? 'forbidden' : 'unauthorized'),
      );
    }).finally(() => socket.terminate());
  });
  t.same(opened, expected('run'), 'the WebSocket');

  const small = [...methodsOf({ triton: {} } as GrpcServices).keys()].map((path) => `/${path}`);
  const methods = [...small, ...inService('ModelInfer', 'ModelStreamInfer')];
  t.same(Object.values(METHODS).flat().sort(), methods.sort(), 'the table has every method');
  const { call } = connect(t, service.grpcPort);
  for (const [least, paths] of Object.entries(METHODS)) {
    for (const path of paths) {
      const got = await outcomes((headers) =>
        call(path, 'Empty', 'Empty', {}, { headers }).catch(
          (error: Parameters<typeof failureOf>[0]) => failureOf(error).code,
        ),
      );
      t.same(got, expected(least), path);
    }
  }
});

t.test('tokens in files rotate without a restart', async (t) => {
  const utf16 = Buffer.from('\ufeff# The first team\r\n old , second\r\n\r\n#gone\r\n', 'utf16le');
  const folder = t.testdir({ run: utf16, bad: 'fine\nmy secret\n' });
  const file = join(folder, 'run');
  const flags = { 'state-dir': folder, 'run-tokens-file': file, 'grpc-port': '0', 'log-level': 'info' };
  const startWith = (name: string) => Service.start(t, { ...flags, 'api-tokens-file': join(folder, name) });
  await t.rejects(startWith('missing'), /HEADRACE_API_TOKENS_FILE must name a file of tokens.*ENOENT/);
  await t.rejects(startWith('bad'), /\(line 2 has a token with a space(?!.*secret)/);

  const log: string[] = [];
  const service = await Service.start(t, flags, { write: (line) => log.push(line) });
  const status = async (token: string) => (await service.request('GET', 'classify', undefined, bearer(token))).status;
  t.same(await Promise.all(['old', 'second', 'gone', '#gone', 'new'].map(status)), [200, 200, 401, 401, 401]);

  await replaceFile(file, 'new');
  await until('the new token holds', async () => (await status('new')) === 200);
  t.equal(await status('old'), 401);
  const { call } = connect(t, service.grpcPort);
  const overGrpc = (token: string) =>
    call(`${SERVICE}/ServerMetadata`, 'Empty', 'Empty', {}, { headers: bearer(token) });
  await t.resolves(overGrpc('new'));
  await t.rejects(overGrpc('old'), /not known/);

  await rm(file);
  await until('the loss is logged', () => log.join().includes('The old tokens stay'));
  t.equal(await status('new'), 200);
  await replaceFile(file, '');
  await sleep(1300);
  t.equal(await status('new'), 200, 'a file that is being written is empty for a moment');
  await until('the token is revoked', async () => (await status('new')) === 401);
  t.equal((await service.get('classify')).status, 401, 'an empty file does not open the server');
});

t.test('a variable holds what a file of tokens would', async (t) => {
  const tokensIn = (text: string) => loadSettings({ HEADRACE_RUN_TOKENS: text }).runTokens;
  t.same(tokensIn('\ufeff# The first team\r\n old , second\r\n\r\n#gone\r\nthird\n'), ['old', 'second', 'third']);
  t.same(tokensIn('#a,b\n'), ['#a', 'b']);
  t.throws(() => tokensIn('#a\n#b'), /not comments alone/);
});

t.test('the log of a change has its revisions and its token', async (t) => {
  const log: string[] = [];
  const service = await Service.start(t, { ...FLAGS, 'log-level': 'info' }, { write: (line) => log.push(line) });
  const change = async (role: string, method: string, path: string, spec?: object) =>
    (await service.request(method, path, spec, bearer(tokenOf(role)))).headers.get('etag')?.slice(1, -1);
  const first = await change('api', 'POST', '/v1/pipelines', adding(1, { name: 'p' }));
  await change('api', 'PUT', 'p?dry_run=true', adding(2));
  await change('run', 'PUT', 'p', adding(3));
  const second = await change('admin', 'PUT', 'p', adding(4));
  await change('api', 'DELETE', 'p');

  const by = (role: string) => ({ role, id: createHash('sha256').update(tokenOf(role)).digest('hex').slice(0, 8) });
  const changes = log.map((line) => JSON.parse(line) as Record<string, unknown>).filter((line) => 'after' in line);
  t.strictSame(
    changes.map(({ pipeline, before, after, token }) => [pipeline, before, after, token]),
    [
      ['p', null, first, by('api')],
      ['p', first, second, by('admin')],
      ['p', second, null, by('api')],
    ],
  );
  t.notMatch(log.join(), 'secret-of');
});
