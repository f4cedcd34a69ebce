// One connection on a thread of its own, so that masking and copying in the client do not cap the figure.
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
}

if (!parentPort) throw new Error('this module runs as a worker thread');
const { transport, origin, workload, load } = workerData as ClientJob;
const connection = await REMOTE_TRANSPORTS[transport](origin, workload.spec);
const timedRun = await warmedUp(connection, workload, load);
parentPort.postMessage('ready');
await once(parentPort, 'message');
parentPort.postMessage(await timedRun());
connection.close();
