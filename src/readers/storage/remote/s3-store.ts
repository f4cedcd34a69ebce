import type { Readable } from 'node:stream';
import {
  GetObjectCommand,
  ListObjectsV2Command,
  type ListObjectsV2CommandInput,
  S3Client,
  type S3ClientConfig,
} from '@aws-sdk/client-s3';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { getProfileName, parseKnownFiles } from '@smithy/core/config';
import { buildQueryString, type HttpRequest, HttpResponse } from '@smithy/core/protocols';
import { isThrottlingError, isTransientError } from '@smithy/core/retry';
import { fileError } from '../../errors.js';
import type { FileInfo, FolderEntry, Range, RemoteStore, Requester } from '../remote-store.js';
import { Connections } from './connections.js';
import { causeOf, defaultLimits, faultOf, LastingFault, PassingFault, Requests, retryAfterMs } from './requests.js';
import { type Answer, answerOf, MAX_PAGE_BYTES, textOf, Transfer } from './transfer.js';

const DEFAULT_REGION = 'us-east-1';
/** How the SDK's chain ends when no source gave credentials, whether or not one was tried and failed. */
const NO_CREDENTIALS = /from any providers/;
const AGENT_VARIABLES = ['AWS_CONTAINER_CREDENTIALS_RELATIVE_URI', 'AWS_CONTAINER_CREDENTIALS_FULL_URI'];
const PROFILE_SOURCES = ['credential_process', 'role_arn', 'sso_session', 'sso_start_url', 'login_session'];

const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: '', secretAccessKey: '' },
  signer: { sign: async (request) => request },
};

// The warning is about later releases of the SDK than the pinned one, so an operator can do nothing about it.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

type Profile = Record<string, string | undefined>;

function isRetryable(error: Error): boolean {
  const asSdkError = error as Parameters<typeof isTransientError>[0];
  return isTransientError(asSdkError) || isThrottlingError(asSdkError);
}

/** Sends the SDK's requests over our connections, which know the proxies. */
const handlerOver = (connections: Connections) => ({
  async handle(request: HttpRequest, { abortSignal }: { abortSignal?: unknown } = {}) {
    const { protocol, hostname, port, method, path, query, headers } = request;
    const search = buildQueryString(query);
    const answer = await connections.request(`${protocol}//${hostname}${port ? `:${port}` : ''}`, {
      method: method as 'GET' | 'POST',
      path: search === '' ? path : `${path}?${search}`,
      headers,
      body: request.body as string | undefined,
      signal: abortSignal,
    });
    const joined = Object.entries(answer.headers).map(([name, value]) => [name, String(value)] as const);
    const { statusCode, body } = answer;
    return { response: new HttpResponse({ statusCode, body, headers: Object.fromEntries(joined) }) };
  },
});

/** Why the SDK gave no credentials. Undefined if none are configured, which is the one case for unsigned requests. */
function faultOfCredentials(error: Error, profile: Profile): Error | undefined {
  const Fault = isRetryable(error) ? PassingFault : LastingFault;
  if (!NO_CREDENTIALS.test(error.message)) return new Fault(`the AWS credentials failed to load: ${causeOf(error)}`);
  const agent = AGENT_VARIABLES.find((name) => process.env[name]);
  if (agent) return new PassingFault(`the agent at ${agent} gave no AWS credentials`);
  const key = PROFILE_SOURCES.find((name) => profile[name]);
  if (key) return new LastingFault(`the ${key} of the AWS profile "${getProfileName({})}" gave no credentials`);
  if (!process.env.AWS_WEB_IDENTITY_TOKEN_FILE) return undefined;
  return new LastingFault('AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN gave no AWS credentials');
}

/** A client for each region in use, with the settings and credentials that were found at one time. */
export class S3Clients {
  private readonly byRegion = new Map<string, S3Client>();

  private constructor(
    readonly config: S3ClientConfig,
    readonly homeRegion: string,
    /** It differs when the credentials do. Undefined if requests go unsigned. */
    readonly identity: string | undefined,
  ) {}

  /** Takes the region, the endpoint and the credentials from wherever the SDK finds them now. */
  static async configure(connections: Connections): Promise<S3Clients> {
    // This also renews the SDK's copy of the files.
    const profile: Profile = (await parseKnownFiles({ ignoreCache: true }))[getProfileName({})] ?? {};
    const region = await new S3Client().config.region().catch(() => process.env.AWS_DEFAULT_REGION || DEFAULT_REGION);
    const requestHandler = handlerOver(connections);
    // Our own tries cover an agent that is away.
    const provider = defaultProvider({ maxRetries: 0, clientConfig: { requestHandler } });
    const found = new S3Client({ region, requestHandler, credentials: provider }).config;
    const keys = await found.credentials().catch((error: Error) => {
      const fault = faultOfCredentials(error, profile);
      if (fault) throw fault;
    });
    const style = profile['s3.addressing_style']?.toLowerCase();
    const config: S3ClientConfig = {
      ...(keys ? { credentials: found.credentials } : UNSIGNED),
      forcePathStyle: style === 'path' || (style !== 'virtual' && Boolean(await found.serviceConfiguredEndpoint?.())),
      // The SDK's own retries cannot go on from an offset, and a range has no checksum.
      maxAttempts: 1,
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler,
    };
    const identity = keys ? [keys.accessKeyId, keys.secretAccessKey, keys.sessionToken].join() : undefined;
    return new S3Clients(config, region, identity);
  }

  in(region: string): S3Client {
    const client = this.byRegion.get(region) ?? new S3Client({ ...this.config, region });
    this.byRegion.set(region, client);
    return client;
  }
}

/** The clients in use. New ones take their place when the store stops accepting their credentials. */
class RenewedClients {
  private current?: Promise<S3Clients>;
  private renewal?: Promise<void>;
  private nextRenewalAt = 0;

  constructor(
    private readonly connections: Connections,
    private readonly pauseMs: number,
  ) {}

  get(): Promise<S3Clients> {
    return (this.current ??= this.configure().catch((error: unknown) => {
      this.current = undefined;
      if (error instanceof PassingFault || error instanceof LastingFault) throw error;
      throw new LastingFault(`the AWS settings failed to load: ${causeOf(error)}`);
    }));
  }

  /** Whether there are other credentials by now than those of `refused`. */
  async renew(refused: S3Clients): Promise<boolean> {
    if (performance.now() >= this.nextRenewalAt) {
      this.renewal ??= this.configure()
        .then(
          (fresh) => {
            // A source that has gone quiet, such as a file that is being rewritten, is no reason to stop signing.
            if (fresh.identity !== undefined) this.current = Promise.resolve(fresh);
          },
          () => undefined,
        )
        .finally(() => (this.renewal = undefined));
    }
    await this.renewal;
    return (await this.get()).identity !== refused.identity;
  }

  private configure(): Promise<S3Clients> {
    const began = performance.now();
    return S3Clients.configure(this.connections).finally(() => {
      // A slow search, as for an instance role where there is none, must not take up most of a reader's time.
      const now = performance.now();
      this.nextRenewalAt = now + Math.max(this.pauseMs, Math.min(3 * (now - began), 5 * this.pauseMs));
    });
  }
}

// A page of a listing has 1,000 objects of six fields each. The SDK's XML parser takes several times as long over them
// as S3 takes to send them, so the keys are taken out first, and the SDK parses what is left.

/** An object whose key comes first and needs no XML decoding. Any other is left for the SDK. */
const PLAIN_OBJECT = /<Contents><Key>([^<&]*)<\/Key>.*?<\/Contents>/gs;

interface Page {
  keys: string[];
  prefixes: string[];
  /** Where the listing goes on. */
  token?: string;
}

async function listPage(client: S3Client, input: ListObjectsV2CommandInput, abortSignal: AbortSignal): Promise<Page> {
  const keys: string[] = [];
  // XML cannot carry every key unescaped.
  const command = new ListObjectsV2Command({ ...input, EncodingType: 'url' });
  command.middlewareStack.add(
    (next) => async (request) => {
      const result = await next(request);
      const response = result.response as HttpResponse;
      const take = (_: string, key: string) => (keys.push(key), '');
      const text = await textOf(response.body as Readable, MAX_PAGE_BYTES);
      if (text === undefined) throw new PassingFault('a page of its listing has no end');
      response.body = Buffer.from(text.replace(PLAIN_OBJECT, take));
      return result;
    },
    { step: 'deserialize', priority: 'low' },
  );
  const page = await client.send(command, { abortSignal });
  if (page.IsTruncated && !page.NextContinuationToken) throw new PassingFault('its listing breaks off');
  const decode = (key = '') =>
    page.EncodingType === 'url' && /[%+]/.test(key) ? decodeURIComponent(key.replaceAll('+', ' ')) : key;
  return {
    keys: [...keys, ...(page.Contents ?? []).map(({ Key }) => Key)].map(decode),
    prefixes: (page.CommonPrefixes ?? []).map(({ Prefix }) => decode(Prefix)),
    token: page.IsTruncated ? page.NextContinuationToken : undefined,
  };
}

/** New credentials may cure these. */
const CREDENTIAL_CODES = /Token|AccessKey|Signature|Expired|Authoriz|Security/;
const BUCKET_CODES = /Bucket|Redirect|AllAccessDisabled|AccountProblem|NotSignedUp|PathStyle|SecondLevelDomain/;

export type SdkError = Error & {
  Code?: string;
  Region?: string;
  $response?: { statusCode: number; headers: Record<string, string> };
};

/** Not by a URL parser, since a key may hold "%", "#" and "?". */
export function locate(path: string) {
  const [, bucket = '', key = ''] = /^s3:\/\/([^/]*)\/?(.*)$/is.exec(path) ?? [];
  // With the `u` flag this matches only a lone surrogate.
  if (/\p{Cs}/u.test(key)) throw fileError('file_not_found', path, 'is not UTF-8, as every S3 key is');
  return { bucket, key };
}

function remedyFor({ Code = '' }: SdkError, isSigned: boolean): string {
  if (/PathStyle|SecondLevelDomain/.test(Code)) return 'Set "addressing_style = virtual" under "s3" in the AWS profile';
  if (BUCKET_CODES.test(Code)) return "Check the bucket's name, and the endpoint";
  if (!isSigned) {
    return 'No AWS credentials were found. Give the server some, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY';
  }
  if (CREDENTIAL_CODES.test(Code)) return "Check or renew the server's AWS credentials";
  return (
    "Check the name, and that the server's AWS credentials allow s3:GetObject and s3:ListBucket. " +
    'A requester-pays bucket needs HEADRACE_S3_REQUESTER_PAYS=true'
  );
}

function faultOfSdk(path: string, error: SdkError, isSigned: boolean): Error {
  const { statusCode: status = 0, headers = {} } = error.$response ?? {};
  // The connection failed, before the answer or within it, or the credentials ran out.
  if (status < 300) return error;
  const { Code: reason = '' } = error;
  // The SDK corrects its clock by itself.
  if (isRetryable(error) || reason === 'RequestTimeTooSkewed') {
    return new PassingFault(`HTTP ${status} ${reason}`, retryAfterMs(status, headers));
  }
  const isAboutStore = CREDENTIAL_CODES.test(reason) || BUCKET_CODES.test(reason);
  return faultOf(path, { status, headers, reason: error.Code, remedy: remedyFor(error, isSigned), isAboutStore });
}

/** s3://, on AWS or at the endpoint that the environment names. */
export class S3Store implements RemoteStore {
  private readonly requests: Requests;
  private readonly clients: RenewedClients;
  private readonly payer: { RequestPayer?: 'requester' };
  /** The SDK can follow a bucket's region too, but pays for the redirect at every request. */
  private readonly regions = new Map<string, string>();

  constructor(limits = defaultLimits, requesterPays = false) {
    this.requests = new Requests(limits, (path) => locate(path).bucket);
    this.clients = new RenewedClients(new Connections(), limits.renewalPauseMs);
    this.payer = requesterPays ? { RequestPayer: 'requester' } : {};
  }

  async read(range: Range, allocate: (bytes: number) => Promise<Uint8Array>, by: Requester): Promise<FileInfo> {
    if (locate(range.path).key === '') throw fileError('file_not_found', range.path, 'is a bucket, not an object');
    return new Transfer(this.requests, this.get.bind(this), range, allocate, by).run();
  }

  async *list(folder: string, by: Requester): AsyncIterable<FolderEntry[]> {
    const { bucket, key } = locate(folder);
    const prefix = key === '' ? '' : `${key}/`;
    let isEmpty = true;
    let token: string | undefined;
    do {
      const input = { Bucket: bucket, Prefix: prefix, Delimiter: '/', ContinuationToken: token, ...this.payer };
      const page = await this.requests.run(folder, by, (attempt) =>
        this.send(folder, (client) => listPage(client, input, attempt.signal)),
      );
      const entries = [
        ...page.keys.map((listed) => ({ name: listed.slice(prefix.length), isFolder: false })),
        ...page.prefixes.map((listed) => ({ name: listed.slice(prefix.length, -1), isFolder: true })),
      ];
      isEmpty &&= entries.length === 0;
      // Consoles mark a folder with an empty object of the folder's own name.
      yield entries.filter(({ name, isFolder }) => isFolder || name !== '');
      token = page.token;
    } while (token);
    if (isEmpty && prefix !== '') throw fileError('file_not_found', folder, 'has no objects under it');
  }

  private get(path: string, range: string, abortSignal: AbortSignal): Promise<Answer | undefined> {
    const { bucket, key } = locate(path);
    return this.send(path, async (client) => {
      try {
        const command = new GetObjectCommand({ Bucket: bucket, Key: key, Range: range, ...this.payer });
        const object = await client.send(command, { abortSignal });
        return answerOf(path, object.Body as Readable, {
          contentRange: object.ContentRange,
          contentLength: object.ContentLength,
          validator: object.ETag ?? object.LastModified?.toUTCString(),
        });
      } catch (error) {
        if ((error as SdkError).$response?.statusCode === 416) return undefined;
        throw error;
      }
    });
  }

  /** Sends it once more if the bucket turns out to be in another region, or other credentials have come. */
  private async send<T>(path: string, request: (client: S3Client) => Promise<T>): Promise<T> {
    const { bucket } = locate(path);
    for (let [mayMove, mayRenew] = [true, true]; ;) {
      const clients = await this.clients.get();
      const region = this.regions.get(bucket) ?? clients.homeRegion;
      try {
        return await request(clients.in(region));
      } catch (caught) {
        const error = caught as SdkError;
        const { statusCode, headers } = error.$response ?? {};
        const trueRegion = headers?.['x-amz-bucket-region'] ?? error.Region;
        const isDenied = statusCode === 401 || statusCode === 403 || CREDENTIAL_CODES.test(error.Code ?? '');
        if (mayMove && trueRegion && trueRegion !== region) {
          this.regions.set(bucket, trueRegion);
          mayMove = false;
        } else if (mayRenew && isDenied && (await this.clients.renew(clients))) mayRenew = false;
        else throw faultOfSdk(path, error, clients.identity !== undefined);
      }
    }
  }
}
