import type { RemoteSettings, RemoteStore } from './remote-store.js';

const stores = new Map<string, Promise<RemoteStore>>();

const loadS3 = async () => new (await import('./remote/s3-store.js')).S3Store();
const loadHttp = async (settings: RemoteSettings) => new (await import('./remote/http-store.js')).HttpStore(settings);

/** The store for a URL's scheme. Its libraries load at the first use. */
export function remoteStoreFor(url: string, settings: RemoteSettings): Promise<RemoteStore> {
  const isS3 = /^s3:/i.test(url);
  // By value, since settings reach a thread as copies.
  const key = JSON.stringify([isS3, settings.dataRoots, settings.httpsTokens]);
  const store = stores.get(key) ?? (isS3 ? loadS3() : loadHttp(settings));
  stores.set(key, store);
  return store;
}
