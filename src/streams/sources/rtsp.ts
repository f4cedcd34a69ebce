// RTSP's few requests are made here, and FFmpeg only unpacks the RTP packets. Its own client would follow a redirect out
// of the data roots, and checks no certificate.
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { LastingFault, PassingFault } from '../../readers/storage/remote/requests.js';
import { faultOfStatus, type SourceConnection } from './connection.js';
import { Login } from './login.js';

export const RTSP_PORTS: Record<string, string | undefined> = { 'rtsp:': '554', 'rtsps:': '322' };
const MAX_MESSAGE_BYTES = 64 * 1024;
const PACKET_MARK = '$'.charCodeAt(0);
const PACKET_PREFIX_BYTES = 4;

interface Reply {
  /** NaN for a request of the server's own. */
  status: number;
  headers(name: string): string[];
  body: string;
}

/** Text messages and RTP packets, which share one TCP connection. */
class Session {
  id: string | undefined;
  private readonly chunks: AsyncIterator<Buffer, undefined>;
  private unread: Buffer = Buffer.alloc(0);
  private sequence = 0;
  /** Packets that have been read, of which a server may send some before its reply to PLAY. */
  private packets: Buffer[] = [];
  channel = 0;

  constructor(
    private readonly socket: Socket,
    private readonly login: Login,
  ) {
    this.chunks = socket[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  }

  send(method: string, uri: string, more: Record<string, string> = {}): void {
    const authorization = this.login.headerFor(method, uri);
    const headers = { CSeq: ++this.sequence, 'User-Agent': 'headrace', Authorization: authorization, Session: this.id };
    const lines = Object.entries({ ...headers, ...more }).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}: ${value}`,
    );
    this.socket.write([`${method} ${uri} RTSP/1.0`, ...lines, '\r\n'].join('\r\n'));
  }

  async request(method: string, uri: string, more?: Record<string, string>): Promise<Reply> {
    for (let tries = 1; ; tries++) {
      this.send(method, uri, more);
      let reply: Reply | undefined;
      while (!(reply = this.parse()) || Number.isNaN(reply.status)) {
        if (method !== 'PLAY' || this.packets.length > 1024) this.packets = [];
        if (!reply) await this.read();
      }
      if (reply.status === 200) return reply;
      if (reply.status !== 401 || tries > 1 || !this.login.hear(reply.headers('www-authenticate')))
        throw faultOfStatus(reply.status);
    }
  }

  async *media(): AsyncGenerator<Uint8Array> {
    for (;;) {
      for (let reply; (reply = this.parse());) {
        if (reply.status === 401) this.login.hear(reply.headers('www-authenticate'));
      }
      if (this.packets.length > 0) yield Buffer.concat(this.packets.splice(0));
      await this.read();
    }
  }

  private async read(): Promise<void> {
    const { value } = await this.chunks.next();
    if (!value) throw new PassingFault('it closed the connection');
    this.unread = this.unread.length === 0 ? value : Buffer.concat([this.unread, value]);
  }

  /** Takes the whole packets up to the next text message, and gives that if it is whole too. */
  private parse(): Reply | undefined {
    while (this.unread[0] === PACKET_MARK) {
      const end = PACKET_PREFIX_BYTES + (this.unread.length < PACKET_PREFIX_BYTES ? 0 : this.unread.readUInt16BE(2));
      if (this.unread.length < end) return undefined;
      if (this.unread[1] === this.channel) this.packets.push(this.unread.subarray(0, end));
      this.unread = this.unread.subarray(end);
    }
    if (this.unread.length === 0) return undefined;
    const text = this.unread.toString('latin1', 0, MAX_MESSAGE_BYTES);
    const blank = /\r?\n\r?\n/.exec(text);
    const [first = '', ...lines] = text.slice(0, blank?.index).split(/\r?\n/);
    const headers = (name: string) =>
      lines.flatMap((line) => (line.toLowerCase().startsWith(`${name}:`) ? line.slice(name.length + 1).trim() : []));
    const start = blank ? blank.index + blank[0].length : text.length + 1;
    const end = start + (blank ? Number(headers('content-length')[0] ?? 0) : 0);
    if (!(end >= start && end <= MAX_MESSAGE_BYTES) || (lines.length > 0 && !first.includes('RTSP/')))
      throw new PassingFault('it does not speak RTSP');
    if (text.length < end) return undefined;
    this.unread = this.unread.subarray(end);
    return { status: Number(/^RTSP\/\S+ (\d{3})/.exec(first)?.[1]), headers, body: text.slice(start, end) };
  }
}

/** The address of a track or of the whole stream. It only names it, over the connection that is open. */
function controlOf(section: string, base: string): string {
  const [, control = '*'] = /^a=control:\s*([!-~]+)/m.exec(section) ?? [];
  if (control === '*') return base;
  return /^rtsps?:/i.test(control) ? control : `${base.replace(/\/$/, '')}/${control}`;
}

export async function connectRtsp(url: URL, kind: 'video' | 'audio', signal: AbortSignal): Promise<SourceConnection> {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const options = { host, port: Number(url.port || RTSP_PORTS[url.protocol]) };
  const isSecure = url.protocol === 'rtsps:';
  const socket = isSecure ? connectSecurely({ ...options, servername: isIP(host) ? '' : host }) : connect(options);
  // Reading reports its errors.
  socket.on('error', () => undefined);
  signal.addEventListener('abort', () => socket.destroy(signal.reason as Error));
  await once(socket, isSecure ? 'secureConnect' : 'connect');

  const session = new Session(socket, new Login(url));
  const uri = `${url.protocol}//${url.host}${url.pathname}${url.search}`;
  const offered = (await session.request('OPTIONS', uri)).headers('public').join();
  const described = await session.request('DESCRIBE', uri, { Accept: 'application/sdp' });
  const base = [...described.headers('content-base'), uri].find((each) => /^rtsps?:[!-~]+$/i.test(each)) ?? uri;
  const [whole = '', ...tracks] = described.body.split(/^(?=m=)/m);
  // Payload type 33 is a transport stream, which may have both kinds.
  const track =
    tracks.find((each) => each.startsWith(`m=${kind} `)) ?? tracks.find((each) => /^m=\S+ \S+ \S+ 33\b/.test(each));
  if (!track) throw new LastingFault(`it has no ${kind} track`);

  const transport = { Transport: 'RTP/AVP/TCP;unicast;interleaved=0-1' };
  const ready = await session.request('SETUP', controlOf(track, base), transport);
  const [header = ''] = ready.headers('session');
  session.id = /^[!-:<-~]+/.exec(header)?.[0];
  session.channel = Number(/interleaved=(\d+)/.exec(ready.headers('transport').join())?.[1] ?? 0);
  await session.request('PLAY', controlOf(whole, base), { Range: 'npt=0.000-' });

  const timeoutSeconds = Math.min(60, Math.max(1, Number(/timeout=(\d+)/.exec(header)?.[1] ?? 60)));
  const stayAlive = () => session.send(offered.includes('GET_PARAMETER') ? 'GET_PARAMETER' : 'OPTIONS', base);
  signal.throwIfAborted();
  const timer = setInterval(stayAlive, (timeoutSeconds * 1000) / 3);
  signal.addEventListener('abort', () => clearInterval(timer));
  const lines = track.split(/\r?\n/).filter((line) => /^(m=|a=(rtpmap|fmtp|framesize):)/.test(line));
  return { sdp: ['v=0', 'c=IN IP4 0.0.0.0', ...lines, ''].join('\r\n'), isFinite: false, bytes: session.media() };
}
