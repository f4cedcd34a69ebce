import { LastingFault, PassingFault } from '../../readers/storage/remote/requests.js';

/** One connection to a source. The signal that it was opened with closes it. */
export interface SourceConnection {
  /** With one, the bytes are RTP packets as RTSP interleaves them. */
  sdp?: string;
  /** It is a file, whose end is the end of the media. */
  isFinite: boolean;
  bytes: AsyncIterable<Uint8Array>;
}

/** It quotes nothing that the source said, which may echo a password. A camera that is starting up may say 404. */
export function faultOfStatus(status: number): Error {
  const answer = `it answered ${status}`;
  if (status === 401 || status === 403) return new LastingFault(`${answer}. Check the name and password in its URL`);
  if (status === 404) return new PassingFault(`${answer}, so it has no such stream`);
  if (status === 461) return new LastingFault(`${answer}, so it does not offer RTP over TCP`);
  if (status >= 300 && status < 400) return new LastingFault(`${answer}. Give the URL that it redirects to`);
  return new PassingFault(answer);
}
