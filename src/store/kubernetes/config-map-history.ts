import { Problem } from '../../errors/problem.js';
import { formatBytes } from '../../errors/wording.js';
import type { History, Revision, Stored } from '../spec-store.js';
import type { Connection } from './connection.js';

export const KEY = 'pipeline.json';
export const NOT_FOUND = 404;
export const CONFLICT = 409;
export const LIST_TIMEOUT_MS = 20_000;
const MAX_BYTES = 1024 * 1024;
const CREATED = 'headrace/created';
const REPLACED = 'headrace/replaced';

const annotationsOf = ({ created, replaced }: Revision): Record<string, string> => ({
  [CREATED]: new Date(created).toISOString(),
  ...(replaced !== undefined && { [REPLACED]: new Date(replaced).toISOString() }),
});

/** What goes under `KEY`. */
export function textOf(bytes: Uint8Array): string {
  if (bytes.length <= MAX_BYTES) return Buffer.from(bytes).toString();
  const sizes = `The spec takes ${bytes.length} bytes, and a ConfigMap holds ${formatBytes(MAX_BYTES)}`;
  throw new Problem('too_large', `${sizes}. Feed large constants as inputs.`);
}

/**
 * Keeps each revision in a ConfigMap `<group>.<name>.<revision>`, since ten specs would not fit in one. Their labels are
 * not those of pipelines, so no replica watches them, and Helm leaves them alone when it replaces a pipeline.
 */
export class ConfigMapHistory implements History {
  constructor(
    private readonly connection: Connection,
    private readonly namespace: string,
    private readonly group: string,
  ) {}

  async list(name: string): Promise<Revision[]> {
    const labels = Object.entries(this.labelsOf(name)).map((pair) => pair.join('='));
    const request = { namespace: this.namespace, labelSelector: labels.join() };
    const maps = await this.connection.call('listNamespacedConfigMap', request, [], LIST_TIMEOUT_MS);
    return (maps?.items ?? []).map(({ metadata }) => ({
      revision: metadata?.name?.split('.').at(-1) ?? '',
      created: Date.parse(metadata?.annotations?.[CREATED] ?? '') || 0,
      replaced: Date.parse(metadata?.annotations?.[REPLACED] ?? '') || undefined,
    }));
  }

  async read(name: string, revision: string): Promise<Stored | undefined> {
    const map = await this.connection.call('readNamespacedConfigMap', this.placeOf(name, revision), [NOT_FOUND]);
    return map && { bytes: Buffer.from(map.data?.[KEY] ?? '') };
  }

  async add(name: string, entry: Revision, bytes: Uint8Array): Promise<void> {
    const place = this.placeOf(name, entry.revision);
    const metadata = { name: place.name, labels: this.labelsOf(name), annotations: annotationsOf(entry) };
    const body = { metadata, immutable: true, data: { [KEY]: textOf(bytes) } };
    // A conflict means that another replica has added the same bytes.
    await this.connection.call('createNamespacedConfigMap', { ...place, body, fieldManager: 'headrace' }, [CONFLICT]);
  }

  async redate(name: string, { revision }: Revision, next: Revision): Promise<void> {
    const place = this.placeOf(name, revision);
    const map = await this.connection.call('readNamespacedConfigMap', place, [NOT_FOUND]);
    if (!map) return;
    // Only the data is immutable. A conflict means that another replica has just done the same.
    const annotations = { ...map.metadata?.annotations, ...annotationsOf(next) };
    const request = {
      ...place,
      body: { ...map, metadata: { ...map.metadata, annotations } },
      fieldManager: 'headrace',
    };
    await this.connection.call('replaceNamespacedConfigMap', request, [CONFLICT, NOT_FOUND]);
  }

  async remove(name: string, { revision }: Revision): Promise<void> {
    await this.connection.call('deleteNamespacedConfigMap', this.placeOf(name, revision), [NOT_FOUND]);
  }

  private labelsOf(name: string): Record<string, string> {
    return { 'headrace/revisions': this.group, 'headrace/pipeline': name };
  }

  private placeOf(name: string, revision: string) {
    return { namespace: this.namespace, name: `${this.group}.${name}.${revision}` };
  }
}
