import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const folder = process.env.HEADRACE_BENCH_CLIPS || join(homedir(), '.cache', 'headrace', 'live-clips');

/** The path of a file that `ffmpeg` makes with these arguments, unless it has before. */
export function madeClip(name: string, args: string): string {
  const [path, draft] = [join(folder, name), join(folder, `draft-${name}`)];
  if (existsSync(path)) return path;
  mkdirSync(folder, { recursive: true });
  execFileSync('ffmpeg', ['-nostdin', '-v', 'error', '-y', ...args.split(' '), draft]);
  renameSync(draft, path);
  return path;
}

export const CONTAINERS = ['flv', 'ts', 'h264'] as const;
export type Container = (typeof CONTAINERS)[number];
export const CAMERA = { fps: 30, frames: 60 };

/** As a security camera codes it: 1080p in H.264's High profile at 4 Mbit/s, a key frame every 2 s, and no B-frames. */
export function cameraClip(container: Container): string {
  const picture = `-f lavfi -i testsrc2=s=1920x1080:r=${CAMERA.fps},noise=alls=6:allf=t -frames:v ${CAMERA.frames}`;
  const codec = `-c:v libx264 -preset veryfast -pix_fmt yuv420p -bf 0 -g ${CAMERA.frames} -b:v 4M -maxrate 4M -bufsize 2M`;
  const first = madeClip('camera.flv', `${picture} ${codec} -x264-params aud=1`);
  return container === 'flv' ? first : madeClip(`camera.${container}`, `-i ${first} -c copy`);
}

const TS_PACKET_BYTES = 188;

function frameStarts(bytes: Buffer, container: Container): number[] {
  const starts = [];
  if (container === 'flv') {
    for (let at = 13; at < bytes.length; at += 15 + bytes.readUIntBE(at + 1, 3)) {
      // A video tag with a picture, or the one that ends the stream.
      if (bytes[at] === 9 && bytes[at + 12] !== 0) starts.push(at);
    }
  } else if (container === 'ts') {
    for (let at = 0; at < bytes.length; at += TS_PACKET_BYTES)
      if (bytes.readUInt16BE(at + 1) === 0x4100) starts.push(at);
  } else for (let at = -1; (at = bytes.indexOf('\0\0\0\x01\x09', at + 1)) >= 0;) starts.push(at);
  return starts;
}

/** The header, and then each frame's bytes, which can be sent in a loop. */
export function framesOf(bytes: Buffer, container: Container): { header: Buffer; frames: Buffer[] } {
  const starts = frameStarts(bytes, container);
  const frames = starts.slice(0, CAMERA.frames).map((start, index) => bytes.subarray(start, starts[index + 1]));
  return { header: bytes.subarray(0, starts[0]), frames };
}
