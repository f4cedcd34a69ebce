// What a socket thread runs: the streams that the main thread hands to it.
import { workerData } from 'node:worker_threads';
import { loadAddon } from '../../addon/load.js';
import { Holds } from '../../base/holds.js';
import { obeyMainThread } from '../../base/worker-thread.js';
import type { VersionSource } from '../../engine/call.js';
import type { PipelineVersion } from '../../engine/compile.js';
import type { StreamHandle } from '../../engine/pipeline.js';
import { Problem } from '../../errors/problem.js';
import { LooseBytes } from '../../limits/budget.js';
import { openStream } from '../connection.js';
import { type Command, STATUS, type StreamEvent, type ThreadData } from './remote-stream.js';

/** The versions that the main thread keeps open for one stream, so that a frame costs no message between threads. */
class BorrowedVersions implements VersionSource<PipelineVersion> {
  private readonly holds = new Holds<PipelineVersion>();
  private current: PipelineVersion | undefined;

  constructor(
    first: PipelineVersion,
    private readonly giveBack: (version: PipelineVersion) => void,
  ) {
    this.current = first;
    this.acquire();
  }

  acquire(): PipelineVersion {
    if (!this.current) throw new Problem('pipeline_closed', 'The stream is closing.');
    return this.holds.add(this.current);
  }

  release(version: PipelineVersion): void {
    if (this.holds.release(version)) this.giveBack(version);
  }

  follow(version: PipelineVersion): void {
    if (!this.current) return this.giveBack(version);
    this.end();
    this.current = version;
    this.acquire();
  }

  end(): void {
    if (this.current) this.release(this.current);
    this.current = undefined;
  }
}

const { settings, cells, ownCell } = workerData as ThreadData;
const loose = new LooseBytes(cells, ownCell);
const addon = loadAddon();
addon.reclaimOnExit();
const streams = new Map<number, { stream: StreamHandle; versions: BorrowedVersions }>();
const report = obeyMainThread<Command, StreamEvent>(obey);

function open({ stream: id, handover, version, status }: Command & { type: 'open' }): void {
  const versions = new BorrowedVersions(version, ({ handle }) => report({ type: 'released', stream: id, handle }));
  Atomics.store(status, STATUS.ownsDescriptor, 1);
  const stream = openStream(handover, {
    addon,
    source: versions,
    recorded: version,
    limits: settings,
    loose,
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

function obey(command: Command): void {
  if (command.type === 'open') return open(command);
  const entry = streams.get(command.stream);
  if (command.type === 'follow') {
    if (entry) entry.versions.follow(command.version);
    else report({ type: 'released', stream: command.stream, handle: command.version.handle });
  } else if (command.type === 'drain') entry?.stream.drain(command.reason);
  else {
    void entry?.stream.close(command.reason);
    entry?.versions.end();
  }
}
