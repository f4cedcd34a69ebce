// Ready-made builds of FFmpeg are under the GPL, or link a hundred libraries. So this compiles Debian's source, which
// is what the tests run against and gets security fixes, with only the decoders that the engine offers.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { probe, run, say, SetupError } from '../setup/commands.js';
import { readIfThere } from '../setup/files.js';
import { PACKAGE_ROOT } from '../setup/launch.js';
import { compileJobs } from '../setup/native.js';
import { ensureSystemPackages, program } from '../setup/system-packages.js';

const OFFERING = ['native/video/ffmpeg/decoder.cc', 'native/video/ffmpeg/sound_track.cc'];
/**
 * The codecs whose decoders have other names. Where there are several, FFmpeg chooses as its full build does.
 * @type {Record<string, string>}
 */
const DECODER_NAMES = {
  amr_nb: 'amrnb',
  amr_wb: 'amrwb',
  av1: 'libdav1d',
  dts: 'dca',
  flv1: 'flv',
  mp1: 'mp1,mp1float',
  mp2: 'mp2,mp2float',
  mp3: 'mp3,mp3float',
  opus: 'opus,libopus',
};

/** The decoders of the codecs that the engine's sources name. */
function offeredDecoders() {
  const code = OFFERING.map((file) => readFileSync(join(PACKAGE_ROOT, file), 'utf8')).join();
  const codecs = [...code.matchAll(/AV_CODEC_ID_(\w+)/g)].map(([, id = '']) => id.toLowerCase());
  return [...new Set(codecs.flatMap((codec) => (DECODER_NAMES[codec] ?? codec).split(',')))].sort();
}

// All demuxers stay, because their probes keep a file of another format from being taken for one of ours.
const configuration = () => [
  ...['autodetect', 'debug', 'doc', 'programs', 'static', 'avdevice', 'avfilter', 'swscale'].map(disable),
  ...['decoders', 'encoders', 'hwaccels', 'muxers', 'bsfs', 'protocols'].map(disable),
  ...['shared', 'pthreads', 'zlib', 'bzlib', 'libdav1d', 'libopus'].map((name) => `--enable-${name}`),
  `--enable-decoder=pcm_*,${offeredDecoders().join()}`,
  '--enable-bsf=h264_mp4toannexb,hevc_mp4toannexb,vp9_superframe_split',
  // The demuxer of SDP is not built without these, though the engine lets it open nothing.
  '--enable-protocol=rtp,udp',
];

/** @param {string} name */
const disable = (name) => `--disable-${name}`;

/**
 * Downloads the source package from the mirrors that this system uses, with lists of its own, so it needs no root.
 * @param {string} folder
 */
async function download(folder) {
  if (!/^VERSION_CODENAME=bookworm$/m.test(readIfThere('/etc/os-release') ?? '')) {
    throw new SetupError("packaging needs Debian 12, for FFmpeg's source; the Dockerfile's `package` target has it");
  }
  const format = 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) main';
  const lines = probe(['apt-get', 'indextargets', '--no-release-info', '--format', format]) ?? '';
  const sources = new Set(lines.split('\n').filter((line) => / bookworm(-security)? main$/.test(line)));
  const staging = `${folder}.next`;
  rmSync(staging, { recursive: true, force: true });
  for (const name of ['lists/partial', 'files']) mkdirSync(join(staging, name), { recursive: true });
  writeFileSync(join(staging, 'sources.list'), [...sources, ''].join('\n'));
  const settings = [
    `Dir::Etc::SourceList=${staging}/sources.list`,
    'Dir::Etc::SourceParts=-',
    `Dir::State::Lists=${staging}/lists`,
    `Dir::Cache=${staging}`,
  ];
  const apt = ['apt-get', '-qq', ...settings.flatMap((setting) => ['-o', setting])];
  await run([...apt, 'update']);
  await run([...apt, 'source', '--download-only', 'ffmpeg'], { cwd: join(staging, 'files') });
  renameSync(join(staging, 'files'), folder);
  rmSync(staging, { recursive: true });
}

/**
 * @typedef {object} Ffmpeg
 * @property {string} prefix where it is installed
 * @property {string} source the folder of the source package, as downloaded
 * @property {string} tree that package, unpacked and patched
 * @property {string} version
 * @property {string} license as its `configure` reports it
 * @property {string[]} options
 */

/**
 * @param {import('./toolchain.js').Toolchain} toolchain
 * @param {string} work
 * @returns {Promise<Ffmpeg>}
 */
export async function buildFfmpeg({ tool, env, prefix: toolchain }, work) {
  const [source = '', tree = '', prefix = ''] = ['source', 'tree', 'installed'].map((name) => join(work, name));
  if (!existsSync(source)) await download(source);
  const description = readdirSync(source).find((name) => name.endsWith('.dsc')) ?? '';
  const options = configuration();
  const stamp = { path: join(prefix, '.stamp'), text: JSON.stringify([description, options, toolchain]) };
  if (readIfThere(stamp.path) !== stamp.text) {
    say('compiling FFmpeg');
    await ensureSystemPackages([program('dpkg-dev', 'dpkg-source')]);
    for (const folder of [tree, prefix]) rmSync(folder, { recursive: true, force: true });
    await run(['dpkg-source', '-q', '--no-copy', '-x', join(source, description), tree]);
    const known = probe(['sh', '-c', 'cd "$0" && ./configure --list-decoders', tree])?.split(/\s+/);
    const unknown = offeredDecoders().filter((name) => !known?.includes(name));
    if (unknown.length > 0) throw new SetupError(`FFmpeg has no decoder named ${unknown.join(', ')}`);
    const tools = [`--prefix=${prefix}`, `--cross-prefix=${tool('')}`, '--arch=x86_64', '--target-os=linux'];
    const rest = [`--host-cc=${tool('gcc')}`, '--pkg-config=pkg-config', '--toolchain=hardened', '--quiet'];
    await run(['./configure', ...options, ...tools, ...rest], { cwd: tree, env });
    await run(['make', '--silent', '--jobs', compileJobs(), 'install-libs', 'install-headers'], { cwd: tree, env });
    writeFileSync(stamp.path, stamp.text);
  }
  const [, license = ''] = /FFMPEG_LICENSE "(.*)"/.exec(readFileSync(join(tree, 'config.h'), 'utf8')) ?? [];
  return { prefix, source, tree, version: description.replace(/^ffmpeg_|\.dsc$/g, ''), license, options };
}
