import { tmpdir } from 'node:os';
import { Readable } from 'node:stream';
import {
  AbortMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListMultipartUploadsCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { unlessAborted } from '../../../base/promises.js';
import { Connections } from '../../../readers/storage/remote/connections.js';
import { causeOf, LastingFault } from '../../../readers/storage/remote/requests.js';
import { locate, S3Clients, type SdkError } from '../../../readers/storage/remote/s3-store.js';
import { loadSettings } from '../../../settings.js';
import { Failure, unwritable } from '../../failure.js';
import { OpenFile } from '../formats/packer.js';
import type { Draft, Store } from './store.js';

const PART_BYTES = 8 * 2 ** 20;
const MOST_PARTS = 10_000;
const PARTS_AT_ONCE = 2;
const STALL_MS = 60_000;

/** The SDK tries again after a timeout, but does not know undici's names for a connection that failed. */
class RetriedConnections extends Connections {
  override request(...[origin, options]: Parameters<Connections['request']>) {
    const limits = { headersTimeout: STALL_MS, bodyTimeout: STALL_MS };
    return super.request(origin, { ...options, ...limits }).catch((error: unknown) => {
      throw error instanceof LastingFault ? error : Object.assign(new Error(causeOf(error)), { name: 'TimeoutError' });
    });
  }
}

const statusOf = (error: unknown) => (error as SdkError).$response?.statusCode;

/** Undefined if the store answers with one of these statuses. */
function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: Error) => (statuses.includes(statusOf(error) ?? 0) ? undefined : Promise.reject(error)));
}

interface Place {
  Bucket: string;
  Key: string;
}

function placeOf(path: string): Place {
  const { bucket, key } = locate(path);
  return { Bucket: bucket, Key: key };
}

function failureAt(file: string, error: unknown): Failure {
  const status = statusOf(error);
  const cause = status === undefined ? causeOf(error) : `HTTP ${status} ${(error as SdkError).Code ?? ''}`.trim();
  const remedy =
    status !== undefined && status < 500
      ? 'Check the bucket, and that your AWS credentials may list, read, write and delete there.'
      : 'Run again once it is back.';
  return new Failure('storage_failed', `The store has failed: ${cause}. ${remedy}`, { file });
}

/** A prefix in S3. A draft is a local file, so that an upload can be tried again. */
export class S3Folder implements Store {
  readonly scratch = tmpdir();

  private constructor(
    private readonly root: string,
    private readonly client: S3Client,
    private readonly signal: AbortSignal,
  ) {}

  static async open(path: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<S3Folder> {
    const { storageTries } = loadSettings({ HEADRACE_STORAGE_TRIES: env.HEADRACE_STORAGE_TRIES });
    const { config, homeRegion } = await S3Clients.configure(new RetriedConnections()).catch((error: unknown) =>
      Promise.reject(failureAt(path, error)),
    );
    const client = new S3Client({
      ...config,
      region: homeRegion,
      followRegionRedirects: true,
      maxAttempts: storageTries,
      // The signature already covers the bytes, and many stores know no other checksum.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      expectContinueHeader: false,
    });
    return new S3Folder(path.replace(/\/+$/, ''), client, signal);
  }

  pathOf(name: string): string {
    return `${this.root}/${name}`;
  }

  list(folder: string): Promise<Map<string, number>> {
    return this.ask(folder && `${folder}/`, async ({ Bucket, Key: Prefix }) => {
      const sizes = new Map<string, number>();
      for await (const page of paginateListObjectsV2({ client: this.client }, { Bucket, Prefix, Delimiter: '/' })) {
        for (const { Key = '', Size = 0 } of page.Contents ?? []) sizes.set(Key.slice(Prefix.length), Size);
      }
      return sizes;
    });
  }

  sizeOf(name: string): Promise<number | undefined> {
    return this.ask(
      name,
      async (at) => (await unless([404], this.client.send(new HeadObjectCommand(at))))?.ContentLength,
    );
  }

  read(name: string): Promise<string | undefined> {
    return this.ask(name, async (at) =>
      (await unless([404], this.client.send(new GetObjectCommand(at))))?.Body?.transformToString(),
    );
  }

  async write(name: string, Body: string): Promise<void> {
    await this.ask(name, (at) => this.client.send(new PutObjectCommand({ ...at, Body })));
  }

  async create(name: string, Body: string): Promise<void> {
    // S3 answers 409 while another such write is under way.
    const put = (at: Place) => this.client.send(new PutObjectCommand({ ...at, Body, IfNoneMatch: '*' }));
    await this.ask(name, (at) => unless([409, 412], put(at)));
  }

  async remove(name: string): Promise<void> {
    await this.ask(name, (at) => this.client.send(new DeleteObjectCommand(at)));
  }

  async draft(name: string): Promise<Draft> {
    try {
      const file = OpenFile.temporary(this.scratch);
      return { file, place: this.scratch, publish: () => this.upload(name, file), discard: async () => file.close() };
    } catch (error) {
      throw unwritable(this.scratch, error);
    }
  }

  /** Parts are never seen as objects, so credentials that may not list or abort them are no fault. */
  async sweep(start: string): Promise<void> {
    await this.ask(start, async ({ Bucket, Key: Prefix }) => {
      const { Uploads = [] } = await this.client.send(new ListMultipartUploadsCommand({ Bucket, Prefix }));
      for (const { Key, UploadId } of Uploads)
        await this.client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId }));
    }).catch(() => undefined);
  }

  private async upload(name: string, file: OpenFile): Promise<void> {
    const { client, signal } = this;
    const partSize = Math.max(PART_BYTES, Math.ceil(file.length / MOST_PARTS));
    // A signal fails the body, and the upload then takes back its parts before it ends.
    const params = { ...placeOf(this.pathOf(name)), Body: Readable.from(file.contents(signal), { objectMode: false }) };
    try {
      await new Upload({ client, params, partSize, queueSize: PARTS_AT_ONCE }).done();
    } catch (error) {
      signal.throwIfAborted();
      // Another worker has published the same, and swept this upload away.
      const isSwept = (error as SdkError).Code === 'NoSuchUpload' && (await this.sizeOf(name)) !== undefined;
      if (!isSwept) throw failureAt(this.pathOf(name), error);
    } finally {
      params.Body.destroy();
    }
    if (file.length > partSize) await this.sweep(name);
  }

  private async ask<T>(name: string, request: (at: Place) => Promise<T>): Promise<T> {
    const path = this.pathOf(name);
    this.signal.throwIfAborted();
    return unlessAborted(
      this.signal,
      request(placeOf(path)).catch((error: unknown) => Promise.reject(failureAt(path, error))),
    );
  }
}
