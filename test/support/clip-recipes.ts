/** How `ffmpeg` makes a clip. The name's ending decides the container. */
export interface Recipe {
  /** Its arguments, apart from the output. `@name` stands for another clip. */
  args?: string;
  /** Or else the clips whose bytes are joined. */
  joins?: string[];
  edit?: (bytes: Buffer) => Buffer;
  /** A GPU may leave some or all of it to the CPU. */
  unusual?: true;
}

export const FRAMES = 48;
export const GOP = 12;
const TS_PACKET_BYTES = 188;

/** It scrolls, so that no frame is like its neighbours. */
const picture = (size = '192x160', filters = '') =>
  `-f lavfi -i testsrc2=s=192x160:r=25,scroll=h=0.03:v=0.02,scale=s=${size}${filters} -frames:v ${FRAMES}`;
const TONE = '-f lavfi -t 1.9 -i sine=r=8000';

const x264 = (bFrames = 3, more = '') =>
  `-c:v libx264 -preset veryfast -crf 35 -x264-params keyint=${GOP}:scenecut=0:b-adapt=0:bframes=${bFrames}${more}`;
const x265 = (openGop = 0) =>
  `-c:v libx265 -preset ultrafast -crf 35 -x265-params log-level=none:keyint=${GOP}:scenecut=0:open-gop=${openGop}`;
const VP9 = `-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -b:v 100k -g ${GOP}`;
const AV1 = `-c:v libaom-av1 -usage realtime -cpu-used 8 -b:v 100k -g ${GOP}`;
const mpeg4 = (bFrames = 0) => `-c:v mpeg4 -q:v 22 -g ${GOP} -bf ${bFrames}`;

const coded = (codec: string, format = 'yuv420p', source = picture()) => ({
  args: `${source} -pix_fmt ${format} ${codec}`,
});
const copied = (name: string, options = '') => ({ args: `-i @${name} -c copy ${options}` });
const turned = (degrees: number) => copied('h264.mp4', `-metadata:s:v rotate=${degrees}`);
const unusual = (recipe: Recipe): Recipe => ({ ...recipe, unusual: true });

function coloured(codec: string, format: string, matrix: string, range: 'tv' | 'pc') {
  const source = picture(
    '192x160',
    `:out_color_matrix=${matrix.replace('nc', '')}:out_range=${range},format=${format}`,
  );
  return coded(`${codec} -colorspace ${matrix} -color_range ${range}`, format, source);
}

/** In the main header and the stream's. */
function miscountAvi(bytes: Buffer): Buffer {
  bytes.writeUInt32LE(1000, bytes.indexOf('avih') + 24);
  bytes.writeUInt32LE(1000, bytes.indexOf('strh') + 40);
  return bytes;
}

/** Puts `added` in place of `removed` bytes at `at`, and has the boxes around it grow. The index must come last. */
function spliceBox(bytes: Buffer, at: number, removed: number, added: Buffer, parents: string): Buffer {
  for (const parent of parents.split(' ')) {
    const size = bytes.lastIndexOf(parent, at) - 4;
    bytes.writeUInt32BE(bytes.readUInt32BE(size) + added.length - removed, size);
  }
  return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
}

/** Of an MP4. */
export function box(name: string, numbers: number[], children: Buffer[] = []): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(8 + 4 * numbers.length), ...children]);
  for (const [index, number] of [bytes.length, 0, ...numbers].entries()) bytes.writeInt32BE(number, 4 * index);
  return bytes.fill(name, 4, 8);
}

/** As an editor that cuts without encoding: each edit is a first frame and a number of frames. */
const edited = (...edits: [number, number][]): Recipe => ({
  joins: ['h264.mp4'],
  edit(bytes) {
    const at = bytes.lastIndexOf('elst') - 4;
    const entries = edits.flatMap(([first, count]) => [40 * count, bytes.readInt32BE(at + 20) + 512 * first, 1 << 16]);
    return spliceBox(bytes, at, bytes.readUInt32BE(at), box('elst', [0, edits.length, ...entries]), 'moov trak edts');
  },
});

/** These show 160 by 136 pixels of `h264.mp4`, from 10 across and 16 down. */
const CROPPED = {
  'clean-aperture.mov': {
    joins: ['h264.mov'],
    edit(bytes) {
      const aperture = box('clap', [160, 1, 136, 1, -6, 1, 8, 2]);
      return spliceBox(bytes, bytes.lastIndexOf('avcC') - 4, 0, aperture, 'moov trak mdia minf stbl stsd avc1');
    },
  },
  'room-for-a-crop.mkv': copied('h264.mp4', '-aspect 1000:999 -colorspace smpte170m -color_range tv -write_crc32 0'),
  'pixel-crop.mkv': {
    joins: ['room-for-a-crop.mkv'],
    edit(bytes) {
      // The crop takes the place of all that follows the picture's size, and a void element fills the rest.
      const at = bytes.indexOf('b081c0ba81a0', 0, 'hex');
      const room = bytes.readUInt8(at - 1) % 128;
      const crop = Buffer.from('54aa810854bb811054cc810a54dd8116ec', 'hex');
      bytes.fill(0, at + 6, at + room).set([...crop, 128 + room - 6 - crop.length - 1], at + 6);
      return bytes;
    },
  },
  'stream-crop.mp4': unusual(
    copied('h264.mp4', '-bsf:v h264_metadata=crop_left=10:crop_right=22:crop_top=16:crop_bottom=8'),
  ),
} satisfies Record<string, Recipe>;

export const VIDEOS = {
  'h264.mp4': coded(x264()),
  'h264.mov': copied('h264.mp4'),
  'h264.mkv': copied('h264.mp4'),
  'h264.ts': copied('h264.mp4'),
  'h264.avi': coded(x264()),
  'h264-no-b.mp4': coded(x264(0)),
  'h264-index-first.mp4': copied('h264.mp4', '-movflags faststart'),
  'h264-fragments.mp4': copied('h264.mp4', '-movflags frag_keyframe+empty_moov'),
  'hevc.mp4': coded(x265()),
  'hevc.ts': copied('hevc.mp4'),
  'vp9.webm': coded(VP9),
  'vp9.mp4': copied('vp9.webm'),
  'vp9-hidden-frames.webm': coded(`-c:v libvpx-vp9 -cpu-used 5 -crf 50 -b:v 0 -g 24 -auto-alt-ref 1 -lag-in-frames 16`),
  'av1.mp4': unusual(coded(AV1)),
  'av1.webm': unusual(copied('av1.mp4')),
  'mpeg4.avi': unusual(coded(mpeg4())),
  'mpeg4-b.mp4': unusual(coded(mpeg4(2))),
  'mpeg4-b.avi': unusual(coded(mpeg4(2))),
  'mpeg4-packed.avi': unusual(coded(`-c:v libxvid -q:v 22 -g ${GOP} -bf 2`)),

  'h264-10bit.mp4': unusual(coded(x264(), 'yuv420p10le')),
  'hevc-10bit-bt2020.mp4': coloured(x265(), 'yuv420p10le', 'bt2020nc', 'tv'),
  'vp9-10bit.webm': coded(VP9, 'yuv420p10le'),
  'av1-10bit.mkv': unusual(coded(AV1, 'yuv420p10le')),
  'bt601-full.mp4': coloured(x264(), 'yuv420p', 'smpte170m', 'pc'),
  'bt709.mp4': coloured(x264(), 'yuv420p', 'bt709', 'tv'),
  'bt709-full.webm': coloured(VP9, 'yuv420p', 'bt709', 'pc'),
  'bt709-full-10bit.mkv': coloured(x265(), 'yuv420p10le', 'bt709', 'pc'),
  'yuv444.mp4': unusual(coded(x264(), 'yuv444p')),
  'yuv422.mp4': unusual(coded(x264(), 'yuv422p')),
  'grey.mp4': unusual(coded(x265(), 'gray')),

  'turned-90.mp4': turned(90),
  'turned-180.mp4': turned(180),
  'turned-270.mp4': turned(270),
  'size-194x162.mp4': coded(x264(), 'yuv420p', picture('194x162')),
  'size-202x170.mp4': coded(x265(), 'yuv420p', picture('202x170')),
  'size-195x163.webm': unusual(coded(VP9, 'yuv420p', picture('195x163'))),
  'size-224x176.ts': coded(x264(), 'yuv420p', picture('224x176')),
  'size-changes.ts': unusual({ joins: ['h264.ts', 'size-224x176.ts'] }),

  'variable-rate.mp4': coded(`${x264()} -vsync passthrough`, 'yuv420p', picture('192x160', ',setpts=N+floor(N*N/20)')),
  'variable-rate.mkv': copied('variable-rate.mp4'),
  'late-start.mp4': copied('h264.mp4', '-output_ts_offset 7.5'),
  'late-start.mkv': copied('h264.mp4', '-output_ts_offset 7.5'),
  'h264-open-gop.mp4': coded(x264(4, ':open-gop=1')),
  'h264-open-gop.mkv': copied('h264-open-gop.mp4'),
  'h264-open-gop.ts': coded(x264(4, ':open-gop=1')),
  'parameters-only-at-start.ts': unusual(copied('h264-open-gop.mp4')),
  'hevc-open-gop.mp4': coded(`${x265(1)}:bframes=4`),
  'hevc-open-gop.mkv': copied('hevc-open-gop.mp4'),
  'hevc-open-gop.ts': copied('hevc-open-gop.mp4'),
  'edit-list.mp4': { args: '-ss 0.22 -i @h264.mp4 -c copy' },
  'edit-list-open-gop.mp4': unusual({ args: '-ss 0.62 -i @hevc-open-gop.mp4 -c copy' }),
  'middle-cut-out.mp4': edited([0, 18], [30, 18]),
  'parts-swapped.mp4': edited([24, 24], [0, 24]),
  'split-in-three.mp4': edited([0, 14], [14, 13], [27, 21]),
  'cut-in-mid-gop.ts': unusual({ joins: ['h264.ts'], edit: (bytes) => bytes.subarray(24 * TS_PACKET_BYTES) }),
  'joined.ts': { joins: ['h264.ts', 'h264-open-gop.ts'] },
  'wrong-count.avi': unusual({ joins: ['mpeg4.avi'], edit: miscountAvi }),
  'audio-first.mp4': { args: `${TONE} -i @h264.mp4 -map 0 -map 1 -c:v copy -c:a aac -b:a 8k` },
  'audio-first.ts': copied('audio-first.mp4', '-map 0'),

  'h264.flv': copied('h264.mp4'),
  'bare.h264': unusual(coded(x264())),
  'bare.hevc': unusual(coded(x265())),
  'vp9.ivf': copied('vp9.webm'),
  'mpeg1.mpg': unusual(coded('-q:v 22 -bf 2')),
  'bare.m2v': unusual(coded('-q:v 22 -bf 2')),
  'mpeg2.vob': unusual(coded('-q:v 22 -bf 2')),
  'mpeg2.mxf': unusual(coded('-q:v 22 -bf 2')),
  'wmv2.wmv': unusual(coded('-c:v wmv2 -q:v 22')),
  'sorenson.flv': unusual(coded('-q:v 22')),
  'theora.ogv': unusual(coded('-c:v libtheora -g 12')),
  'prores.mov': unusual(coded('-c:v prores', 'yuv422p10le')),
  'ffv1.mkv': unusual(coded('-c:v ffv1', 'bgr0')),
  'packed.avi': unusual(coded('-c:v rawvideo', 'yuyv422')),
  'palette.mov': unusual(coded('-c:v png', 'pal8')),
  'grey-16bit.mov': unusual(coded('-c:v png', 'gray16be')),
  'planes.y4m': unusual(coded('')),
  'animation.gif': unusual({ args: picture() }),
} satisfies Record<string, Recipe>;

const trimmed = (name: string) => ({ args: `-ss 0.7 -i @${name} -c copy` });
const INTERLACED = '-flags +ildct+ilme -top 1';

/** More kinds of file as people have them, on which both devices are compared. */
export const ODDITIES = {
  ...CROPPED,
  'trimmed.mkv': trimmed('h264.mp4'),
  'trimmed-hevc-open-gop.mkv': unusual(trimmed('hevc-open-gop.mp4')),
  'trimmed-h264-open-gop.mp4': unusual(trimmed('h264-open-gop.mp4')),
  'trimmed-mpeg4.mp4': unusual(trimmed('mpeg4-b.mp4')),
  'trimmed-vp9.mp4': trimmed('vp9.mp4'),
  'trimmed-av1.mp4': unusual(trimmed('av1.mp4')),
  'both-ends-cut.mp4': edited([6, 24]),
  'size-256x192.mp4': coded(x264(2), 'yuv420p', picture('256x192')),
  'middle-cut-out-256x192.mp4': { ...edited([0, 18], [30, 18]), joins: ['size-256x192.mp4'] },
  'sound-fragments.mp4': copied('audio-first.mp4', '-map 0 -movflags frag_keyframe+empty_moov'),
  'vp8-live.webm': unusual(coded(`-c:v libvpx -deadline realtime -b:v 200k -g ${GOP} -live 1 -cluster_time_limit 400`)),
  'anamorphic.mp4': copied('h264.mp4', '-aspect 16:9'),
  'turned-10bit.mov': copied('hevc-10bit-bt2020.mp4', '-metadata:s:v rotate=90'),
  'cover-art.mp4': {
    args: '-f lavfi -i color=s=64x64:d=0.04 -i @h264.mp4 -map 0 -map 1 -c:v:0 mjpeg -c:v:1 copy -disposition:v:0 attached_pic',
  },
  'thumbnail-first.mkv': {
    args: '-f lavfi -i color=s=64x64:d=0.04 -i @h264.mp4 -map 0 -map 1 -c:v:0 mjpeg -c:v:1 copy',
  },
  'interlaced-h264.ts': unusual(coded(`${x264()} ${INTERLACED}`)),
  'interlaced-mpeg2.ts': unusual(coded(`-q:v 22 -bf 2 ${INTERLACED}`)),
  'dropped-frames.avi': unusual(
    coded(`${mpeg4()} -vsync passthrough`, 'yuv420p', picture('192x160', ',setpts=N+floor(N/7)')),
  ),
  'mjpeg-422.avi': unusual(coded('-c:v mjpeg -q:v 22', 'yuvj422p')),
  'rgb.mp4': unusual(coded('-c:v libx264rgb -preset veryfast -crf 35', 'rgb24')),
  'intra-refresh.mp4': unusual(coded(x264(0, ':intra-refresh=1'))),
  'container-colours.mkv': copied('h264.mp4', '-colorspace bt709 -color_range pc'),
  'one-frame.mp4': copied('h264.mp4', '-frames:v 1'),
  'clock-wraps.ts': copied('h264.mp4', '-output_ts_offset 95441.5'),
  'trailer.mp4': {
    joins: ['h264.mp4'],
    edit: (bytes) => Buffer.concat([bytes, Buffer.from('\0\0\x01\nImage_UTC_DataSEFT')]),
  },
} satisfies Record<string, Recipe>;

const sound = (options = '') => ({ args: `-f lavfi -i aevalsrc=sin(900*t*t)/2|sin(300*t)/2:s=44100:d=1.3 ${options}` });

/** As a live source would write them. */
export const SOUNDS = {
  'sound.wav': sound(),
  'mulaw.wav': sound('-c:a pcm_mulaw'),
  'sound.flac': sound(),
  'sound.mp3': sound('-write_xing 0'),
  'sound.aac': sound(),
  'sound.ogg': sound('-page_duration 50000'),
  'sound.opus': sound(),
  'sound.webm': sound('-live 1'),
  'sound.ts': sound(),
  'sound.mp4': sound('-movflags empty_moov -frag_duration 200000'),
};

export const RECIPES = {
  ...SOUNDS,
  ...VIDEOS,
  ...ODDITIES,
  'bare.dv': coded('-frames:v 2', 'yuv420p', picture('720x576')),
  'dnxhr.mov': coded('-frames:v 2 -c:v dnxhd -profile:v dnxhr_lb', 'yuv422p', picture('256x128')),
  'huffyuv.avi': coded('-frames:v 2 -c:v huffyuv', 'yuv422p'),
  'utvideo.avi': coded('-frames:v 2 -c:v utvideo'),
  'qtrle.mov': coded('-frames:v 2 -c:v qtrle', 'rgb24'),
  'h263.3gp': coded('-frames:v 2 -c:v h263', 'yuv420p', picture('176x144')),
  'cinepak.avi': coded('-frames:v 2 -c:v cinepak', 'rgb24', picture('32x32')),
  'no-b.ts': copied('h264-no-b.mp4'),
  'no-b.h264': copied('h264-no-b.mp4'),
  'no-b.flv': copied('h264-no-b.mp4'),
  'no-b-fragments.mp4': copied('h264-no-b.mp4', '-movflags frag_every_frame+empty_moov+default_base_moof'),
  'first-fragment-in-header.mp4': copied('h264-no-b.mp4', '-movflags frag_keyframe'),
  'turned-fragments.mp4': copied('turned-90.mp4', '-movflags frag_keyframe+empty_moov'),
  'larger-fragments.mp4': copied('size-224x176.ts', '-movflags frag_keyframe+empty_moov'),
  'late-clock.ts': copied('h264.mp4', '-output_ts_offset 5000'),
  'other-track.ts': copied('h264.mp4', '-mpegts_start_pid 512'),
  'intra-refresh.ts': coded(x264(0, ':intra-refresh=1')),
  'camera.mjpeg': coded('-q:v 22', 'yuvj420p'),
  'camera.mjpg': copied('camera.mjpeg', '-f mpjpeg'),
  'audio-only.mp4': { args: `${TONE} -c:a aac -b:a 8k` },
};
