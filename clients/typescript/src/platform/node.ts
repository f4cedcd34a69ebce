import type { Socket } from 'node:net';
import { WebSocket } from 'ws';
import { DEFAULT_URL, type Platform } from './platform.js';
import { openOnThread } from './socket-thread.js';

/** The server bounds its answers, far above what ws takes by default. */
const UNLIMITED = { maxPayload: 0, maxBufferedChunks: 0 };

export const platform: Platform = {
  unreachableHint: 'Check the URL, and that the server is running.',
  defaults: () => ({ url: process.env.HEADRACE_URL || DEFAULT_URL, token: process.env.HEADRACE_TOKEN }),
  allocate: (length) => new SharedArrayBuffer(length),
  copy(from, { buffer, byteOffset }, offset) {
    // `set` fills shared memory a byte at a time unless both sides are aligned, and `fill` is a memcpy.
    if (from.length > 0) Buffer.from(buffer, byteOffset + offset, from.length).fill(from);
  },
  setIdleTimer: (work, milliseconds) => setTimeout(work, milliseconds).unref(),

  openSocket(url, token, events, isHeavy) {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const onThread = isHeavy && openOnThread(url, headers, events);
    if (onThread) return onThread;
    const options = { ...UNLIMITED, headers, perMessageDeflate: false };
    // A mask of zeros spares a copy of each frame. Masks guard proxies against scripts in browsers.
    const socket = new WebSocket(url, { ...options, generateMask: (mask) => void mask.fill(0) });
    // Each message then has memory of its own, which is also aligned.
    socket.binaryType = 'arraybuffer';
    let fault = '';
    let wire: Socket | undefined;
    let readAtPing: number | undefined;
    socket.on('upgrade', (response) => (wire = response.socket));
    socket.on('error', ({ message }) => (fault = message));
    socket.onopen = () => events.open();
    socket.onmessage = ({ data }) => events.message(data as ArrayBuffer | string);
    socket.onclose = ({ code, reason }) => events.close(code, reason || fault);
    return {
      send: (data) => socket.send(data),
      // By bytes, since a pong may wait behind a large batch.
      ping() {
        const before = readAtPing;
        readAtPing = wire?.bytesRead;
        socket.ping();
        return readAtPing !== before;
      },
      hold: (isNeeded) => void (isNeeded ? wire?.ref() : wire?.unref()),
      unsentBytes: () => socket.bufferedAmount,
      pause: (isPaused) => (isPaused ? socket.pause() : socket.resume()),
      drop: () => socket.terminate(),
    };
  },
};
