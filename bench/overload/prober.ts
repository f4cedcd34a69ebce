// Times /healthz from a thread of its own, so that the load generator's lag is no part of the figure.
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';

const { origin, seconds } = workerData as { origin: string; seconds: number };

/** On a new connection each time, as the kubelet does. Infinite if it fails. */
function probe(): Promise<number> {
  const began = performance.now();
  return new Promise((resolve) => {
    get(`${origin}/healthz`, { agent: false }, (answer) => {
      resolve(answer.resume().statusCode === 200 ? performance.now() - began : Infinity);
    }).on('error', () => resolve(Infinity));
  });
}

const probes: Promise<number>[] = [];
for (const end = performance.now() + seconds * 1000; performance.now() < end; await sleep(50)) probes.push(probe());
parentPort?.postMessage(await Promise.all(probes));
