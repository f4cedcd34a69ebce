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
  'cut-in-mid-gop.ts': unusual({ joins: ['h264.ts'], edit: (bytes) => bytes.subarray(24 * TS_PACKET_BYTES) }),
  'joined.ts': { joins: ['h264.ts', 'h264-open-gop.ts'] },
  'wrong-count.avi': unusual({ joins: ['mpeg4.avi'], edit: miscountAvi }),
  'audio-first.mp4': { args: `${TONE} -i @h264.mp4 -map 0 -map 1 -c:v copy -c:a aac -b:a 8k` },
  'audio-first.ts': copied('audio-first.mp4', '-map 0'),
} satisfies Record<string, Recipe>;

export const RECIPES = { ...VIDEOS, 'audio-only.mp4': { args: `${TONE} -c:a aac -b:a 8k` } };
