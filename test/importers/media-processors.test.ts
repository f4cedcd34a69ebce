// importers.test.ts replays what the libraries gave. These are the edges, and the refusals.
import t from 'tap';
import type { Tensor } from '../../src/frames/tensor.js';
import { clip, withoutClips as skip } from '../support/clips.js';
import { file, filled, frameOf, samplesIn, valuesOf } from '../support/inputs.js';
import { Service } from '../support/service.js';

const service = await Service.start(t);
const WHISPER = { feature_extractor_type: 'WhisperFeatureExtractor', chunk_length: 1, feature_size: 8 };
const WAV2VEC2 = { feature_extractor_type: 'Wav2Vec2FeatureExtractor' };
const video = (stem: string, settings: object) => ({ video_processor_type: `${stem}VideoProcessor`, ...settings });

async function run(config: object, samples: Tensor[], query = '') {
  const { json } = await service.request('PUT', `media?${query}`, config);
  const [{ name = '' } = {}] = json.inputs as { name: string }[];
  const answer = await service.post('media/run', frameOf(samples, undefined, name));
  return { problem: answer.json, output: (output: string) => samplesIn(answer.bytes, output) };
}

function sound(length: number, at: (index: number) => number = Math.sin): Tensor {
  const data = new Uint8Array(Float32Array.from({ length }, (_, index) => at(index)).buffer);
  return { dtype: 'float32', shape: [length], data };
}

t.test("Whisper's features of an empty sound are its floor, and a long sound is cut", async (t) => {
  const { output } = await run(WHISPER, [sound(0), sound(16000), sound(40000)], 'takes=arrays');
  const [empty, whole, long] = output('input_features').map(valuesOf);
  t.same(empty, Array<number>(800).fill(-1.5));
  t.same(long, whole);
  const longest = await run({ ...WHISPER, padding: 'longest', truncation: false }, [sound(40000)], 'takes=arrays');
  t.same(longest.output('input_features')[0]?.shape, [8, 250]);
});

t.test('Wav2Vec2 normalizes without the padding if it gives a mask', async (t) => {
  const config = { ...WAV2VEC2, padding: true, return_attention_mask: true };
  const { output } = await run(config, [sound(2, (index) => 8 * index), sound(0), sound(3, () => 5)], 'takes=arrays');
  t.same(output('input_values').flatMap(valuesOf), [-1, 1, 0, 0, 0, 0, 0, 0, 0]);
  t.same(output('attention_mask').flatMap(valuesOf), [1, 1, 0, 0, 0, 0, 1, 1, 1]);
});

t.test('a clip is sampled by its class, and says which frames it gave', { skip }, async (t) => {
  const small = { size: { shortest_edge: 1024, longest_edge: 8192 }, return_metadata: true };
  const { output } = await run(video('Qwen3VL', small), [file(clip('h264.mp4'))]);
  const numbers = ['frames_indices', 'video_shape', 'fps', 'video_grid_thw'].map((name) => valuesOf(output(name)[0]!));
  t.same(numbers, [[0, 16, 31, 47], [48, 160, 192, 3], [25], [2, 2, 2]]);
  const tooMany = video('VideoMAE', { do_sample_frames: true, num_frames: 64 });
  t.match((await run(tooMany, [file(clip('h264.mp4'))])).problem, { detail: /48 frames.*too short to sample 64/ });
});

t.test('arrays must be RGB frames', async (t) => {
  const config = video('LlavaOnevision', { size: { height: 2, width: 2 } });
  const { output } = await run(config, [filled([3, 5, 5, 3], 9)], 'takes=arrays&dtype=uint8');
  t.same(output('pixel_values_videos').map(valuesOf), [Array<number>(36).fill(9)]);
  t.match((await run(config, [filled([3, 3, 5, 5])], 'takes=arrays')).problem, { detail: /three_channels/ });
});

t.test('settings that cannot be followed are refused by name', async (t) => {
  for (const [config, name, query = ''] of [
    [video('VideoMAE', { do_sample_frames: true }), 'do_sample_frames'],
    [video('Qwen3VL', { num_frames: 8, fps: 1 }), 'fps'],
    [video('Qwen2VL', { do_sample_frames: true, num_frames: 1 }), 'num_frames'],
    [video('Qwen3VL', { do_sample_frames: true }), 'do_sample_frames', 'takes=arrays'],
    [video('VideoMAE', { patch_size: 14 }), 'patch_size'],
    [{ ...WHISPER, sampling_rate: 8000 }, 'sampling_rate'],
    [{ ...WHISPER, padding_side: 'left' }, 'padding_side'],
    [WHISPER, 'dtype', 'dtype=uint8'],
    [{ ...WAV2VEC2, truncation: true }, 'max_length'],
    [{ ...WAV2VEC2, feature_size: 2 }, 'feature_size'],
    [{ pretrained_cfg: { input_size: [1, 28, 28] } }, 'input_size'],
  ] as const) {
    const { json } = await service.request('PUT', `refused?${query}`, config);
    t.match(json, { status: 422, pointer: `/${name}` }, name);
  }
});
