import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { connect } from 'node:tls';
import t from 'tap';
import { type ClientOptions, WebSocket } from 'ws';
import { hostChecker } from '../../src/access/guard.js';
import type { OpenApiDocument } from '../../src/reference/openapi.js';
import { chain, filled, frameOf, samplesIn } from '../support/inputs.js';
import { Service, until } from '../support/service.js';

const [API, ADMIN] = ['api-token/with=odd', 'admin-token'];
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** The protocol that was chosen, or the status of the refusal. */
async function handshake({ port }: Service, protocols: string[] = [], options: ClientOptions = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/v1/pipelines/classify/stream`, protocols, options);
  const outcome = await new Promise((resolve) => {
    socket.on('open', () => resolve(socket.protocol)).on('error', resolve);
    socket.on('unexpected-response', (_, { statusCode }) => resolve(statusCode));
  });
  socket.terminate();
  return outcome;
}

t.test('tokens', async (t) => {
  const log: string[] = [];
  const flags = { 'api-tokens': `other, ${API}`, 'admin-tokens': ADMIN, 'log-level': 'debug' };
  const service = await Service.start(t, flags, { write: (line) => log.push(line) });
  const status = async (path: string, headers = {}, method = 'GET') =>
    (await service.request(method, path, undefined, headers)).status;

  const { paths } = (await service.get('/openapi.json')).json as unknown as OpenApiDocument;
  const open: string[] = [];
  for (const [path, methods] of Object.entries(paths)) {
    for (const method of Object.keys(methods)) {
      const url = path.replaceAll(/\{\w+\}/g, 'classify');
      if ((await status(url, bearer('wrong'), method.toUpperCase())) !== 401) open.push(path);
    }
  }
  t.same(
    open.filter((path) => !path.startsWith('/v2/health/')).sort(),
    ['/', '/docs', '/healthz', '/openapi.json', '/readyz', '/spec.schema.json'],
    'every other route needs a token',
  );
  const refusal = await service.get('/nowhere');
  t.same([refusal.status, refusal.headers.get('www-authenticate')], [401, 'Bearer']);
  for (const near of [API.slice(1), `${API}x`, API.toUpperCase()]) t.equal(await status('/metrics', bearer(near)), 401);
  t.same([await status('classify', bearer(API)), await status('classify', bearer(ADMIN))], [200, 200]);
  t.equal(await status(`classify?token=${API}`), 401);
  for (const path of ['/v1/admin/memory', '/v1/%61dmin/memory', '/v1/admin/memory/']) {
    t.same([await status(path, bearer(API)), await status(path, bearer(ADMIN))], [403, 200], path);
  }

  const encoded = `bearer.base64url.${Buffer.from(API).toString('base64url')}`;
  t.same([await handshake(service), await handshake(service, ['bearer', 'wrong'])], [401, 401]);
  t.equal(await handshake(service, [], { headers: bearer(API) }), '');
  t.equal(await handshake(service, [ADMIN]), ADMIN);
  t.equal(await handshake(service, ['bearer', encoded]), 'bearer');

  const changed = await service.request('PUT', 'p', chain(), { ...bearer(API), 'x-request-id': 'job-7' });
  t.equal(changed.headers.get('x-request-id'), 'job-7');
  const run = await service.post('p/run', frameOf([filled([1])]), { ...bearer(API), 'x-request-id': 'a "b"' });
  t.match(run.headers.get('x-request-id'), /^[\da-f-]{36}$/, 'an odd id is replaced');
  t.match(
    log.map((line) => JSON.parse(line) as { reqId?: string }).find(({ reqId }) => reqId === 'job-7'),
    { method: 'PUT', path: '/v1/pipelines/p' },
  );
  for (const secret of [API, ADMIN, encoded]) t.notOk(log.join().includes(secret), 'no token is logged');
});

t.test('without tokens, a web page cannot drive the server', async (t) => {
  const friend = 'https://app.example';
  const service = await Service.start(t, { 'allowed-hosts': '*.lab.example', 'allowed-origins': friend });
  const ask = async (headers: Record<string, string>, method = 'GET') => {
    const sent = request({ host: '127.0.0.1', port: service.port, path: '/v1/pipelines', method, headers }).end();
    return ((await once(sent, 'response')) as [IncomingMessage])[0].resume();
  };
  for (const host of ['localhost:1', 'LOCALHOST.', '[::1]:8000', '10.1.2.3', 'a.localhost', 'gpu.lab.example']) {
    t.equal((await ask({ host, origin: `http://${host}` })).statusCode, 200, host);
  }
  for (const host of ['site.example', 'localhost.site.example', '127.0.0.1.site.example', 'xlab.example', 'a:b:c']) {
    t.equal((await ask({ host })).statusCode, 403, host);
  }
  for (const origin of ['https://site.example', 'null', 'http://127.0.0.1:1']) {
    t.same([(await ask({ origin }, 'POST')).statusCode, await handshake(service, [], { origin })], [403, 403], origin);
  }
  t.match(await ask({ origin: friend }), { statusCode: 200, headers: { 'access-control-allow-origin': friend } });
  t.equal((await ask({ origin: friend, 'access-control-request-method': 'PUT' }, 'OPTIONS')).statusCode, 204);
  t.same(['headrace:8000', 'site.example'].map(hostChecker('0.0.0.0', [])), [true, false], 'on a network');
});

t.test('an offer to upgrade is passed over, except to a stream', async (t) => {
  const service = await Service.start(t);
  for (const upgrade of ['h2c', 'websocket']) {
    const headers = { connection: 'Upgrade', upgrade };
    const sent = request({
      host: '127.0.0.1',
      port: service.port,
      path: `/v1/pipelines/${upgrade}`,
      method: 'PUT',
      headers,
    });
    const [answer] = (await once(sent.end(JSON.stringify(chain())), 'response')) as [IncomingMessage];
    t.equal(answer.resume().statusCode, 201);
  }
});

t.test('TLS', async (t) => {
  const folder = t.testdir();
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const issue = (name: string) => {
    const options = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...options.split(' '), '-subj', `/CN=${name}`, '-out', cert, '-keyout', key], {
      stdio: 'ignore',
    });
  };
  issue('first');
  const flags = { 'state-dir': folder, 'tls-cert': cert, 'tls-key': key };
  await t.rejects(Service.start(t, { ...flags, 'tls-key': cert }), /HEADRACE_TLS_KEY must name a PEM/);
  const { app, port } = await Service.start(t, flags);
  await app.inject({ method: 'PUT', url: '/v1/pipelines/p', body: chain([], {}, true) });

  const socket = new WebSocket(`wss://127.0.0.1:${port}/v1/pipelines/p/stream`, { ca: readFileSync(cert) });
  await once(socket, 'open');
  for (const sample of [filled([3], 1), filled([3_000_000], 2), filled([70_000], 3)]) {
    socket.send(frameOf([sample]));
    const [answer] = (await once(socket, 'message')) as [Buffer];
    t.ok(Buffer.from(sample.data).equals(samplesIn(answer)[0]?.data ?? Buffer.of()), `${sample.data.length} bytes`);
  }
  socket.close();

  issue('second');
  const served = async () => {
    const probe = connect({ host: '127.0.0.1', port, ca: readFileSync(cert) });
    return once(probe, 'secureConnect').then(
      () => probe.end().getPeerCertificate().subject.CN === 'second',
      () => false,
    );
  };
  await t.resolves(until('the renewed certificate is served', served));
});
