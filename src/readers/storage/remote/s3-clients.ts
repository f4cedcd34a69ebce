import http from 'node:http';
import https from 'node:https';
import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import { agentOptions, type Limits } from './limits.js';

const DEFAULT_REGION = 'us-east-1';
/** How the SDK's chain ends when it finds nothing, as opposed to something broken. */
const NO_CREDENTIALS = /from any providers/;

const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: '', secretAccessKey: '' },
  signer: { sign: async (request) => request },
};

// The warning is about later releases of the SDK than the pinned one, so an operator can do nothing about it.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

/** A client for each region in use, all on the same sockets and credentials. */
export class S3Clients {
  readonly madeAt = performance.now();
  private readonly byRegion = new Map<string, S3Client>();
  private readonly bucketRegions = new Map<string, string>();

  private constructor(
    private readonly config: S3ClientConfig,
    private readonly homeRegion: string,
    readonly areUnsigned: boolean,
  ) {}

  /** Takes the region, the endpoint and the credentials from wherever the SDK finds them. */
  static async configure(limits: Limits): Promise<S3Clients> {
    const region = await new S3Client().config.region().catch(() => process.env.AWS_DEFAULT_REGION || DEFAULT_REGION);
    const found = new S3Client({ region }).config;
    const areUnsigned = await found.credentials().then(
      () => false,
      (error: Error) => NO_CREDENTIALS.test(error.message) || Promise.reject(error),
    );
    const config: S3ClientConfig = {
      ...(areUnsigned ? UNSIGNED : { credentials: found.credentials }),
      forcePathStyle: Boolean(await found.serviceConfiguredEndpoint?.()),
      // The SDK's own retries cannot go on from an offset, and a range has no checksum.
      maxAttempts: 1,
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: {
        httpAgent: new http.Agent(agentOptions(limits)),
        httpsAgent: new https.Agent(agentOptions(limits)),
      },
    };
    return new S3Clients(config, region, areUnsigned);
  }

  regionOf(bucket: string): string {
    return this.bucketRegions.get(bucket) ?? this.homeRegion;
  }

  /** The SDK can follow a bucket's region too, but pays for the redirect at every request. */
  setRegion(bucket: string, region: string): void {
    this.bucketRegions.set(bucket, region);
  }

  in(region: string): S3Client {
    const client = this.byRegion.get(region) ?? new S3Client({ ...this.config, region });
    this.byRegion.set(region, client);
    return client;
  }
}
