import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Test } from 'tap';

export const PREFIX = '/tools/headrace';

/** Puts a server under a prefix, as an ingress would. It notes each URL, and drops connections while `isDown`. */
export async function startProxy(t: Test, port: number) {
  const proxy = { origin: '', isDown: false, urls: [] as string[] };
  const server = createServer((incoming, outgoing) => {
    const { url = '', method, headers } = incoming;
    proxy.urls.push(url);
    if (proxy.isDown) return void outgoing.destroy();
    if (!url.startsWith(PREFIX)) return void outgoing.writeHead(404).end();
    const onward = request(
      { host: '127.0.0.1', port, method, headers, path: url.slice(PREFIX.length) || '/' },
      (answer) => answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  proxy.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}
