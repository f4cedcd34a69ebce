// What a socket thread runs: the streams that the main thread hands to it.
import { parentPort, workerData } from 'node:worker_threads';
import { loadAddon } from '../engine/addon.js';
import type { Stream } from '../engine/stream.js';
import { ownHeap } from '../memory/js-heap.js';
import { BorrowedVersions } from './borrowed-versions.js';
import { openStream } from './connection.js';
import { Intake } from './intake.js';
import { type Command, type Report, STATUS, type ThreadData } from './messages.js';

if (!parentPort) throw new Error('This module runs as a worker thread.');
const port = parentPort;
const report = (message: Report) => port.postMessage(message);

const { settings, intakeCounts, slot } = workerData as ThreadData;
const intake = new Intake(intakeCounts, slot, settings.hostMemoryLimit);
const addon = loadAddon();
addon.reclaimOnExit();
const streams = new Map<number, { stream: Stream; versions: BorrowedVersions }>();

function open({ stream: id, handover, version, status }: Command & { type: 'open' }): void {
  const versions = new BorrowedVersions(version, ({ handle }) => report({ type: 'released', stream: id, handle }));
  Atomics.store(status, STATUS.ownsDescriptor, 1);
  const stream = openStream(handover, {
    addon,
    source: versions,
    limits: settings,
    intake,
    onFault: ({ message, cause }) => report({ type: 'fault', stream: id, message, cause }),
    onUnsent: (answers) => Atomics.store(status, STATUS.unsentAnswers, answers),
  });
  const forget = () => {
    streams.delete(id);
    versions.end();
    report({ type: 'closed', stream: id });
  };
  if (!stream) return forget();
  streams.set(id, { stream, versions });
  void stream.closed.then(forget);
}

async function obey(command: Command) {
  if (command.type === 'heap') return ownHeap[command.method]();
  if (command.type === 'open') return open(command);
  const entry = streams.get(command.stream);
  if (command.type === 'close') {
    entry?.stream.close(command.reason);
    entry?.versions.end();
  } else if (entry) entry.versions.follow(command.version);
  else report({ type: 'released', stream: command.stream, handle: command.version.handle });
}

port.on('message', ({ ticket, command }: { ticket: number; command: Command }) => {
  void obey(command).then((usage) => report({ type: 'reply', ticket, usage }));
});
