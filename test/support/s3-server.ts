import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { Test } from 'tap';
import { condaFolder } from '../../scripts/setup/conda.js';
import { freePorts, listen } from './loopback.js';

const credentials = { accessKeyId: 'headrace-test', secretAccessKey: 'headrace-test-secret' };
const REGION = 'eu-west-3';
const BUCKET = 'data';
const START_LIMIT_MS = 60_000;

const minioFolder = await condaFolder('minio', ['minio-server']);

/** For tap's `skip` option. Under CI nothing is skipped, and the start fails instead. */
export const skipWithoutS3 = minioFolder === undefined && !process.env.CI && 'MinIO could not be had from conda-forge';

async function startMinio(t: Test): Promise<number> {
  if (minioFolder === undefined) throw new Error('MinIO could not be had from conda-forge.');
  const [port = 0] = await freePorts(1);
  const home = mkdtempSync(join(tmpdir(), 'headrace-s3-'));
  const env = {
    HOME: home,
    MINIO_ROOT_USER: credentials.accessKeyId,
    MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
    MINIO_SITE_REGION: REGION,
    MINIO_UPDATE: 'off',
    MINIO_CALLHOME_ENABLE: 'off',
    MINIO_BROWSER: 'off',
  };
  const args = ['server', '--quiet', '--address', `127.0.0.1:${port}`, join(home, 'objects')];
  const minio = spawn(join(minioFolder, 'bin', 'minio'), args, { env, stdio: 'ignore' });
  const exited = once(minio, 'exit');
  const stop = () => minio.kill('SIGKILL');
  process.once('exit', stop);
  t.teardown(async () => {
    stop();
    await exited;
    rmSync(home, { recursive: true, force: true });
  });
  return port;
}

async function createBucket(admin: S3Client): Promise<unknown> {
  for (const deadline = performance.now() + START_LIMIT_MS; ; await setTimeout(50)) {
    try {
      return await admin.send(new CreateBucketCommand({ Bucket: BUCKET }));
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
  }
}

/** Passes TCP on. While `cuts.left` is above 0, it cuts an answer after `cuts.afterBytes`. */
async function startProxy(t: Test, port: number) {
  const cuts = { left: 0, afterBytes: 100_000 };
  const requests: string[] = [];
  const sockets = new Set<Socket>();
  const proxy = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
    let answered = 0;
    sockets.add(client);
    client.on('close', () => sockets.delete(client) && upstream.destroy());
    client.on('error', () => upstream.destroy());
    upstream.on('error', () => client.destroy()).on('end', () => client.end());
    client.on('data', (request) => {
      answered = 0;
      requests.push(request.toString('latin1'));
      upstream.write(request);
    });
    upstream.on('data', (chunk) => {
      const room = cuts.left > 0 ? Math.max(0, cuts.afterBytes - answered) : Infinity;
      answered += chunk.length;
      if (chunk.length <= room) return void client.write(chunk);
      cuts.left--;
      upstream.destroy();
      client.end(chunk.subarray(0, room));
    });
  });
  t.teardown(() => {
    proxy.close();
    for (const socket of sockets) socket.destroy();
  });
  return { cuts, requests, port: await listen(proxy) };
}

/** Makes `env` all that this process knows of AWS. */
export function useAwsEnv(env: Record<string, string | undefined>): void {
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

/** MinIO on loopback, with one bucket. `env` leads to it through the proxy, and is set for this process too. */
export async function startS3Server(t: Test) {
  const port = await startMinio(t);
  const proxy = await startProxy(t, port);
  const env = {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${proxy.port}`,
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  };
  useAwsEnv({ ...env, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' });
  const endpoint = `http://127.0.0.1:${port}`;
  const admin = new S3Client({ endpoint, region: REGION, credentials, forcePathStyle: true });
  t.teardown(() => admin.destroy());
  await createBucket(admin);
  const root = `s3://${BUCKET}`;
  /** Gives the object's URL. */
  const put = async (key: string, bytes: Uint8Array) => {
    await admin.send(new PutObjectCommand({ Bucket: BUCKET, Key: key, Body: bytes }));
    return `${root}/${key}`;
  };
  return { root, bucket: BUCKET, env, admin, put, cuts: proxy.cuts, requests: proxy.requests };
}
