import type { RemoteSettings, RemoteStore } from './remote-store.js';

/** The store for a URL's scheme. Its libraries load at the first use. */
export async function remoteStoreFor(url: string, settings: RemoteSettings): Promise<RemoteStore> {
  throw new Error(`${url} ${settings.dataRoots.length}`);
}
