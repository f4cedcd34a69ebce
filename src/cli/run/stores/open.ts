import { Folder } from './folder.js';
import type { Store } from './store.js';

export const isS3 = (path: string) => /^s3:\/\//i.test(path);

export async function openStore(path: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<Store> {
  if (isS3(path)) return (await import('./s3.js')).S3Folder.open(path, env, signal);
  return new Folder(path);
}
