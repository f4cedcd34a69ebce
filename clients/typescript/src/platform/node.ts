import { WebSocket } from 'ws';
import { DEFAULT_URL, type Platform } from './platform.js';

export const platform: Platform = {
  defaults: () => ({ url: process.env.HEADRACE_URL || DEFAULT_URL, token: process.env.HEADRACE_TOKEN }),

  openSocket(url, token, events) {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    // The server bounds its answers, far above the default of ws.
    const socket = new WebSocket(url, { headers, maxPayload: 0, perMessageDeflate: false });
    // Each message then has memory of its own, which is also aligned.
    socket.binaryType = 'arraybuffer';
    let fault = '';
    socket.on('error', ({ message }) => (fault = message));
    socket.onopen = () => events.open();
    socket.onmessage = ({ data }) => events.message(data as ArrayBuffer | string);
    socket.onclose = ({ code, reason }) => events.close(code, reason || fault);
    return { send: (data) => socket.send(data), ping: () => socket.ping(), drop: () => socket.terminate() };
  },
};
