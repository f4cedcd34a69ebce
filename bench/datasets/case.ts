import type { Finding } from '../support/findings.js';
import { Server } from '../support/server.js';
import type { Device } from '../support/spec.js';
import type { Settings } from './settings.js';

/** `folder` is for its datasets, and is the servers' data root. */
export type Case = (settings: Settings, folder: string) => Promise<Finding[]>;

export const MIB = 2 ** 20;

export const secondsSince = (began: number) => (performance.now() - began) / 1000;

/** Lends `work` a server that has done nothing yet, and a way to tell an RSS as MiB above that state. */
export function withIdleServer<T>(
  folder: string,
  work: (server: Server, aboveIdle: (rssBytes: number) => number) => Promise<T>,
  device: Device = 'cpu',
): Promise<T> {
  const measure = (server: Server) => {
    const idle = server.rssBytes();
    return work(server, (rssBytes) => (rssBytes - idle) / MIB);
  };
  return Server.with(device, measure, folder);
}
