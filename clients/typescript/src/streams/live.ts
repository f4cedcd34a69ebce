import type { StreamQuery } from '../api.js';
import { Batch } from '../batch.js';
import type { HeadraceError } from '../errors.js';
import { checkBounds } from '../options.js';
import { type Servers, withQuery } from '../servers.js';
import { Connection } from './connection.js';
import { Link, type LinkOptions } from './link.js';
import type { MapOptions } from './map.js';

export interface LiveOptions
  extends Omit<LinkOptions, 'prefetch'>, Pick<StreamQuery, 'late' | 'device'>, Pick<MapOptions, 'parameters'> {}

type Piece = Uint8Array | ArrayBuffer | Blob;
/** The URL of a source for the server to fetch; or the media's bytes, whole or cut anywhere. */
export type Media = string | URL | Piece | Iterable<Piece> | AsyncIterable<Piece> | ReadableStream<Piece>;

const MESSAGE_BYTES = 256 * 1024;
const MAX_UNSENT_BYTES = 2 ** 20;
const POLL_MS = 5;
const CREDIT = JSON.stringify({ type: 'credit', batches: 1 });

/** Not every browser can iterate over a stream. */
async function* itemsOf<T>(stream: ReadableStream<T>): AsyncGenerator<T> {
  const reader = stream.getReader();
  try {
    for (let item; !(item = await reader.read()).done;) yield item.value;
  } finally {
    await reader.cancel();
  }
}

async function* messagesOf(media: Exclude<Media, URL>): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  if (typeof media === 'string') throw new TypeError('The pieces of a media are bytes, and not text.');
  if (media instanceof ArrayBuffer) yield* messagesOf(new Uint8Array(media));
  else if (media instanceof Blob) yield* messagesOf(media.stream());
  else if (media instanceof Uint8Array) {
    // Copies, since a source may fill one buffer again.
    for (let at = 0; at < media.length; at += MESSAGE_BYTES)
      yield new Uint8Array(media.subarray(at, at + MESSAGE_BYTES));
  } else for await (const piece of 'getReader' in media ? itemsOf(media) : media) yield* messagesOf(piece);
}

async function send(connection: Connection, media: Exclude<Media, URL>): Promise<void> {
  for await (const message of messagesOf(media)) {
    while (connection.isBackedUp(MAX_UNSENT_BYTES)) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (!connection.isOpen) return;
    connection.send(message);
  }
  connection.send(JSON.stringify({ type: 'end' }));
}

export async function* live(
  servers: Servers,
  path: string,
  media: Media,
  options: LiveOptions,
): AsyncGenerator<Batch, void, void> {
  checkBounds(options);
  const isSource = typeof media === 'string' || media instanceof URL;
  const { device, late = isSource ? 'drop' : 'wait' } = options;
  const set = Object.entries(options.parameters ?? {}).map(([key, value]) => [`p.${key}`, String(value)] as const);
  const target = withQuery(path, { late, device, ...Object.fromEntries(set) });
  let failure: { cause: unknown } | undefined;
  const connect = () => {
    const connection = new Connection(servers, servers.url, target, options);
    // With credit for one batch at a time, none grows old in a socket's buffer.
    if (late === 'drop') connection.send(CREDIT);
    else connection.readAtMost(2);
    // In a message, a password stays out of the logs of proxies.
    if (isSource) connection.send(JSON.stringify({ type: 'source', url: String(media) }));
    else {
      send(connection, media).catch((cause: unknown) => {
        failure = { cause };
        connection.drop();
      });
    }
    return connection;
  };
  const breaks = (error: HeadraceError) => !('dropped' in error);
  // Bytes that were sent cannot be sent again, so only a source outlasts a lost connection.
  const link = isSource ? new Link(servers, options, { connect, breaks }) : connect();

  try {
    for (let message = await link.receive(); message !== 'end'; message = await link.receive()) {
      if (!(message instanceof Error)) yield new Batch(message);
      else if (options.on_failure && !breaks(message)) await options.on_failure(message);
      else throw message;
      if (late === 'drop') link.send(CREDIT);
    }
  } catch (error) {
    throw failure ? failure.cause : error;
  } finally {
    if (link instanceof Link) link.close();
    else link.drop();
  }
}
