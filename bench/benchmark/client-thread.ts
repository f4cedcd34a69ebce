// Connections on a thread of their own, so that masking and copying in the client do not cap the figure.
import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { REMOTE_TRANSPORTS, type RemoteTransport } from '../transports/remote.js';
import { type Load, warmedUp } from './drive.js';
import type { Workload } from './workloads.js';

export interface ClientJob {
  transport: RemoteTransport;
  origin: string;
  workload: Workload;
  load: Load;
  connections: number;
}

if (!parentPort) throw new Error('this module runs as a worker thread');
const { transport, origin, workload, load, connections: length } = workerData as ClientJob;
const connections = await Promise.all(
  Array.from({ length }, () => REMOTE_TRANSPORTS[transport](origin, workload.spec, load.inFlight)),
);
const timedRuns = await Promise.all(connections.map((connection) => warmedUp(connection, workload, load)));
parentPort.postMessage('ready');
await once(parentPort, 'message');
parentPort.postMessage((await Promise.all(timedRuns.map((run) => run()))).flat());
for (const connection of connections) connection.close();
