// One thread moves about 2 GB/s through WebSockets, far less than a GPU makes. So heavy sockets get threads.
import { createRequire } from 'node:module';
import os from 'node:os';
import { MessageChannel, Worker } from 'node:worker_threads';
import type { Socket, SocketEvents } from './platform.js';
import { Prepaid } from './prepaid.js';

const MOST_THREADS = 8;
/** With fewer, the server or the caller needs the cores more. */
const LEAST_CPUS = 4;

/**
 * As text, since a bundler that takes in this package would leave a worker's file behind. `ws` only shakes hands: it
 * would gather a message from reads of 64 KiB and copy it twice, where this reads it straight into its own memory.
 */
const SOURCE = `
const { parentPort, workerData } = require('node:worker_threads');
const WebSocket = require(workerData);
const [BINARY, CLOSE, PING, PONG] = [2, 8, 9, 10];

parentPort.on('message', ({ port, url, headers, reads }) => {
  const scratch = Buffer.allocUnsafeSlow(16384);
  let wire, opcode, isLast, isBinary, payload, filled, isOpen = false, head = Buffer.alloc(0), message = head;

  function send(opcode, data) {
    const width = data.length < 126 ? 0 : data.length < 65536 ? 2 : 8;
    // The mask is zero, which spares a pass over the data.
    const start = Buffer.alloc(6 + width);
    start.set([0x80 | opcode, 0x80 | (width === 0 ? data.length : width === 2 ? 126 : 127)]);
    if (width > 0) start.writeUIntBE(data.length, width === 2 ? 2 : 4, Math.min(width, 6));
    wire.cork();
    wire.write(start);
    wire.write(data);
    wire.uncork();
  }

  /** Gives what follows the frame's head, once that is whole. A fragment goes behind those before it. */
  function beginFrame() {
    const code = head[1] & 0x7f, size = code < 126 ? 2 : code === 126 ? 4 : 10;
    if (head.length < size) return undefined;
    const length = code < 126 ? code : code === 126 ? head.readUInt16BE(2) : head.readUIntBE(4, 6);
    [opcode, isLast] = [head[0] & 15, head[0] >= 0x80];
    if (opcode > 0 && opcode < CLOSE) isBinary = opcode === BINARY;
    filled = opcode === 0 ? message.length : 0;
    payload = Buffer.allocUnsafeSlow(filled + length);
    message.copy(payload, 0, 0, filled);
    return head.subarray(size);
  }

  function endFrame(whole) {
    payload = undefined;
    if (opcode === PING) send(PONG, whole);
    else if (opcode === CLOSE) port.postMessage(['close', whole.length < 2 ? 1005 : whole.readUInt16BE(), whole.toString('utf8', 2)]);
    else if (opcode < CLOSE && !isLast) message = whole;
    else if (opcode < CLOSE) {
      message = Buffer.alloc(0);
      port.postMessage(['message', isBinary ? whole.buffer : whole.toString()], isBinary ? [whole.buffer] : []);
    }
  }

  function take(bytes) {
    for (;;) {
      if (!payload) {
        head = Buffer.concat([head, bytes]);
        if (!(bytes = beginFrame())) return;
        head = Buffer.alloc(0);
      }
      const count = bytes.copy(payload, filled);
      if ((filled += count) < payload.length) return;
      endFrame(payload);
      bytes = bytes.subarray(count);
    }
  }

  const onread = {
    buffer: () => (payload ? payload.subarray(filled) : scratch),
    callback(count, room) {
      Atomics.add(reads, 0, 1);
      if (!isOpen) return void wire.emit('data', Buffer.from(room.subarray(0, count)));
      if (room === scratch) take(room.subarray(0, count));
      else if ((filled += count) === payload.length) endFrame(payload);
    },
  };
  const createConnection = ({ host, port: number }) => {
    const net = require('node:net'), servername = net.isIP(host) ? undefined : host;
    return (wire = (url.startsWith('wss:') ? require('node:tls') : net).connect({ host, port: number, servername, onread }));
  };
  const socket = new WebSocket(url, { headers, perMessageDeflate: false, createConnection });
  let fault = '';
  socket.on('error', ({ message }) => (fault = message));
  socket.onopen = () => {
    isOpen = true;
    port.postMessage(['open']);
  };
  socket.onclose = ({ code, reason }) => port.postMessage(['close', code, reason || fault]);
  port.once('close', () => wire.destroy());
  port.on('message', (data) => {
    if (data === null) send(PING, Buffer.alloc(0));
    else send(typeof data === 'string' ? 1 : BINARY, typeof data === 'string' ? Buffer.from(data) : data);
  });
});
`;

type Event = ['open'] | ['message', ArrayBuffer | string] | ['close', number, string];

const ABNORMAL_CLOSE = 1006;
/** Each with the number of its sockets. It ends with the last. */
const threads = new Map<Worker, number>();
/** It lasts as long as any thread does. */
let prepaid: Prepaid | undefined;

/** A new one while there are cores to spare, and then the least busy. */
function chooseThread(): Worker | undefined {
  const cpus = os.availableParallelism();
  if (cpus < LEAST_CPUS) return undefined;
  if (threads.size >= Math.min(MOST_THREADS, cpus / 2)) return [...threads].sort(([, a], [, b]) => a - b)[0]?.[0];
  try {
    const ws = createRequire(import.meta.url).resolve('ws');
    const worker = new Worker(SOURCE, { eval: true, execArgv: [], workerData: ws });
    // Its end closes its sockets' ports, and those keep the program running.
    worker.on('error', () => threads.delete(worker)).unref();
    return worker;
  } catch {
    return undefined;
  }
}

/** Undefined if there are too few cores, or a bundler has taken in `ws`, or the process may start no threads. */
export function openOnThread(url: string, headers: object, events: SocketEvents): Socket | undefined {
  const worker = chooseThread();
  if (!worker) return undefined;
  threads.set(worker, (threads.get(worker) ?? 0) + 1);
  const reads = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const { port1: port, port2 } = new MessageChannel();
  worker.postMessage({ port: port2, url, headers, reads }, [port2]);
  let closing: [code: number, reason: string] | undefined;
  let readsAtPing: number | undefined;
  port.on('message', (event: Event) => {
    if (event[0] === 'open') events.open();
    else if (event[0] === 'message') {
      if (typeof event[1] !== 'string') (prepaid ??= new Prepaid()).spend(event[1].byteLength);
      events.message(event[1]);
    } else {
      closing ??= [event[1], event[2]];
      port.close();
    }
  });
  port.once('close', () => {
    const left = (threads.get(worker) ?? 0) - 1;
    if (left > 0) threads.set(worker, left);
    else if (threads.delete(worker)) void worker.terminate();
    if (threads.size === 0) prepaid = undefined;
    events.close(...(closing ?? [ABNORMAL_CLOSE, '']));
  });
  return {
    send: (data) => port.postMessage(data),
    ping() {
      const before = readsAtPing;
      readsAtPing = Atomics.load(reads, 0);
      port.postMessage(null);
      return readsAtPing !== before;
    },
    hold: (isNeeded) => (isNeeded ? port.ref() : port.unref()),
    drop: () => port.close(),
  };
}
