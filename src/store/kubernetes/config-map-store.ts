import { setTimeout as sleep } from 'node:timers/promises';
import { type Informer, makeInformer, type V1ConfigMap, type V1ConfigMapList } from '@kubernetes/client-node';
import { withResolvers } from '../../base/promises.js';
import { messageOf, Problem } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';
import type { Settings } from '../../settings.js';
import { decode, type Log, type SpecStore, type Stored, type StoreWatcher } from '../spec-store.js';
import { ConfigMapHistory, CONFLICT, KEY, LIST_TIMEOUT_MS, NOT_FOUND, textOf } from './config-map-history.js';
import { Connection, findCluster } from './connection.js';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;
/** A connection can die without a sign, so none is trusted for longer. */
const RELIST_MS = 300_000;
const LATE_STOP_MS = 10_000;

/** Runs an informer until it is due for renewal, or gives why it broke. */
async function run(informer: Informer<V1ConfigMap>, signal: AbortSignal): Promise<unknown> {
  const { promise: ended, resolve: end } = withResolvers<unknown>();
  const renew = () => end(undefined);
  const timer = setTimeout(renew, RELIST_MS).unref();
  signal.addEventListener('abort', renew);
  let connections = 0;
  // Left alone, it reconnects without any pause.
  informer.on('connect', () => void (++connections > 1 && end('The API server ended the watch.')));
  informer.on('error', end);
  const started = informer.start().catch(end);

  const fault = await ended;
  clearTimeout(timer);
  signal.removeEventListener('abort', renew);
  // `stop` misses a watch that is still being opened.
  const stop = () => void informer.stop();
  stop();
  void started.then(stop);
  setTimeout(stop, LATE_STOP_MS).unref();
  return fault;
}

/** Runs one informer after another. Each begins with a full list, which makes up for whatever was missed. */
async function keepWatching(next: () => Informer<V1ConfigMap>, log: Log, signal: AbortSignal): Promise<void> {
  for (let pause = FIRST_PAUSE_MS; !signal.aborted; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const began = performance.now();
    const fault = await run(next(), signal);
    if (fault) log.warn({ reason: messageOf(fault) }, 'The watch of stored pipelines broke, and will start again');
    if (performance.now() - began > 2 * LONGEST_PAUSE_MS) pause = FIRST_PAUSE_MS;
    // At random, so that replicas do not all come back at once.
    await sleep(pause * (0.5 + Math.random() / 2), undefined, { ref: false });
  }
}

const LABEL = 'headrace/group';
const USED = 'headrace/used';

interface StoredMap extends Stored {
  map: V1ConfigMap;
}

const storedIn = (map: V1ConfigMap): StoredMap => ({
  map,
  bytes: Buffer.from(map.data?.[KEY] ?? ''),
  // A watch gives the time as text.
  writtenAt: new Date(map.metadata?.creationTimestamp ?? Date.now()).getTime(),
  usedAt: Date.parse(map.metadata?.annotations?.[USED] ?? '') || undefined,
});

/** Keeps each spec in a ConfigMap `<group>.<name>`. The API server settles races, by `resourceVersion`. */
export class ConfigMapStore implements SpecStore<StoredMap> {
  readonly history: ConfigMapHistory;
  private readonly connection: Connection;
  private readonly namespace: string;
  private readonly group: string;
  private readonly labelSelector: string;

  constructor(
    settings: Pick<Settings, 'storeNamespace' | 'storeGroup'>,
    private readonly log: Log,
    config = findCluster(),
  ) {
    this.connection = new Connection(config);
    this.namespace = settings.storeNamespace ?? config.getContextObject(config.currentContext)?.namespace ?? 'default';
    this.group = settings.storeGroup;
    this.labelSelector = `${LABEL}=${this.group}`;
    this.history = new ConfigMapHistory(this.connection, this.namespace, this.group);
  }

  async list(): Promise<Map<string, StoredMap>> {
    const { items } = await this.listMaps();
    return new Map(items.map((map) => [this.nameOf(map), storedIn(map)]));
  }

  async read(name: string): Promise<StoredMap | undefined> {
    const map = await this.get(name);
    return map?.metadata?.labels?.[LABEL] === this.group ? storedIn(map) : undefined;
  }

  async save(name: string, bytes: Uint8Array, over: StoredMap | undefined): Promise<boolean> {
    const place = this.placeOf(name);
    // All else stays: the resourceVersion, and what Helm knows its objects by.
    const base: V1ConfigMap = over?.map ?? { metadata: { name: place.name, labels: { [LABEL]: this.group } } };
    const expires = decode({ bytes }).spec?.ttl_seconds !== undefined;
    const annotations = { ...base.metadata?.annotations, ...(expires && { [USED]: new Date().toISOString() }) };
    const body = { ...base, metadata: { ...base.metadata, annotations }, data: { ...base.data, [KEY]: textOf(bytes) } };
    const request = { ...place, body, fieldManager: 'headrace' };
    const saved = await (over
      ? this.connection.call('replaceNamespacedConfigMap', request, [CONFLICT, NOT_FOUND])
      : this.connection.call('createNamespacedConfigMap', request, [CONFLICT]));
    if (!saved && !over) await this.refuseIfForeign(name);
    return saved !== undefined;
  }

  markUsed(name: string, over: StoredMap): Promise<boolean> {
    return this.save(name, over.bytes, over);
  }

  async remove(name: string, { map: { metadata } }: StoredMap): Promise<boolean> {
    const preconditions = { uid: metadata?.uid, resourceVersion: metadata?.resourceVersion };
    const request = { ...this.placeOf(name), body: { preconditions } };
    const status = await this.connection.call('deleteNamespacedConfigMap', request, [CONFLICT, NOT_FOUND]);
    return status !== undefined;
  }

  watch(watcher: StoreWatcher, signal: AbortSignal): void {
    const list = async () => {
      const maps = await this.listMaps();
      const listed = new Set(maps.items.map((map) => this.nameOf(map)));
      for (const name of watcher.names()) if (!listed.has(name)) watcher.changed(name, undefined);
      return maps;
    };
    const tell = (isThere: boolean) => (map: V1ConfigMap) => {
      if (this.isWellNamed(map)) watcher.changed(this.nameOf(map), isThere ? storedIn(map) : undefined);
    };
    const next = () => {
      const path = `/api/v1/namespaces/${this.namespace}/configmaps`;
      const informer = makeInformer(this.connection.config, path, list, this.labelSelector);
      for (const verb of ['add', 'update', 'delete'] as const) informer.on(verb, tell(verb !== 'delete'));
      return informer;
    };
    void keepWatching(next, this.log, signal);
  }

  private placeOf(name: string) {
    return { namespace: this.namespace, name: `${this.group}.${name}` };
  }

  private nameOf({ metadata }: V1ConfigMap): string {
    return (metadata?.name ?? '').slice(this.group.length + 1);
  }

  private isWellNamed({ metadata }: V1ConfigMap): boolean {
    if (metadata?.name?.startsWith(`${this.group}.`)) return true;
    this.log.warn({ configMap: metadata?.name }, `A ConfigMap is left out, since it is not named ${this.group}.NAME`);
    return false;
  }

  private get(name: string): Promise<V1ConfigMap | undefined> {
    return this.connection.call('readNamespacedConfigMap', this.placeOf(name), [NOT_FOUND]);
  }

  private async listMaps(): Promise<V1ConfigMapList> {
    const request = { namespace: this.namespace, labelSelector: this.labelSelector };
    const maps = await this.connection.call('listNamespacedConfigMap', request, [], LIST_TIMEOUT_MS);
    return { metadata: maps?.metadata, items: maps?.items.filter((map) => this.isWellNamed(map)) ?? [] };
  }

  private async refuseIfForeign(name: string): Promise<void> {
    const metadata = (await this.get(name))?.metadata;
    if (!metadata || metadata.labels?.[LABEL] === this.group) return;
    const cause = `The ConfigMap ${quote(metadata.name)} exists without the label ${this.labelSelector}`;
    throw new Problem('pipeline_exists', `${cause}. Label it, remove it, or rename the pipeline.`);
  }
}
