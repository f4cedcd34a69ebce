import { readFileSync, unwatchFile, watchFile } from 'node:fs';
import { createSecureContext, type Server } from 'node:tls';
import type { FastifyInstance } from 'fastify';
import { messageOf } from '../errors/problem.js';
import { type Settings, SettingsError } from '../settings.js';

/** Polled, since a mounted Secret changes by a swap of links, which a watch on the file would miss. */
const POLL_MS = 1000;

/** The server's certificate and key, if it has any. */
export function readCertificate({ tlsCert, tlsKey }: Settings): { cert: Buffer; key: Buffer } | undefined {
  if (tlsCert === undefined || tlsKey === undefined) return undefined;
  try {
    const pem = { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
    createSecureContext(pem);
    return pem;
  } catch (error) {
    const wanted = 'HEADRACE_TLS_CERT and HEADRACE_TLS_KEY must name a PEM certificate and its key';
    throw new SettingsError(`${wanted} (${messageOf(error)}).`, { cause: error });
  }
}

/** They may be renewed while the server runs. */
export function followCertificate(app: FastifyInstance, settings: Settings, servers: object[]): void {
  const reload = () => {
    try {
      const pem = { ...readCertificate(settings) };
      for (const server of servers) (server as Server).setSecureContext(pem);
      app.log.info('The TLS certificate was renewed');
    } catch (error) {
      app.log.warn({ reason: messageOf(error) }, 'The old TLS certificate stays');
    }
  };
  for (const path of [settings.tlsCert, settings.tlsKey].filter((each) => each !== undefined)) {
    watchFile(path, { interval: POLL_MS, persistent: false }, reload);
    app.addHook('onClose', async () => unwatchFile(path, reload));
  }
}
