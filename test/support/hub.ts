import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Test } from 'tap';

export const HUB_TOKEN = 'hf_mock';

/** Each model's files, by `ORG/MODEL@REVISION`. Those of the owner `private` need `HUB_TOKEN`. */
type Models = Record<string, Record<string, object | string>>;

const sha1 = (text: string) => createHash('sha1').update(text).digest('hex');

/** The URL of a Hub on loopback that serves files as the real one does, by way of a redirect. */
export async function mockHub(t: Test, models: Models): Promise<string> {
  const server = createServer(({ url = '', headers }, response) => {
    const [, cached, repo = '', revision = '', name = ''] =
      /^(\/cache)?\/(.+)\/resolve\/([^/]+)\/([^/?]+)/.exec(url) ?? [];
    const key = `${repo}@${decodeURIComponent(revision)}`;
    const refuse = (status: number, code: string) =>
      void response.writeHead(status, { 'x-error-code': code, 'x-repo-commit': sha1(key) }).end();
    const isHidden = repo.startsWith('private/') && headers.authorization !== `Bearer ${HUB_TOKEN}`;
    if (isHidden || !models[`${repo}@main`]) return refuse(401, 'RepoNotFound');
    if (!models[key]) return refuse(404, 'RevisionNotFound');
    const content = models[key][name];
    if (content === undefined) return refuse(404, 'EntryNotFound');
    if (!cached) return void response.writeHead(307, { location: `/cache${url}` }).end();
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    const body = Buffer.from(text).subarray(0, headers.range ? 1 : undefined);
    response.writeHead(headers.range ? 206 : 200, {
      'x-repo-commit': sha1(key),
      etag: `"${sha1(text)}"`,
      'content-length': body.length,
      ...(headers.range && { 'content-range': `bytes 0-0/${Buffer.byteLength(text)}` }),
    });
    response.end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.teardown(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const square = (side: number) => ({ height: side, width: side });
const WHISPER = { feature_extractor_type: 'WhisperFeatureExtractor', feature_size: 8, chunk_length: 1 };
const QWEN = { image_processor_type: 'Qwen2VLImageProcessor', min_pixels: 784, max_pixels: 3136, patch_size: 14 };

/** One of each way in which published models keep their configs. */
export const MODELS: Models = {
  'org/ViT_Base@main': {
    'preprocessor_config.json': { do_normalize: true, do_resize: true, size: 24 },
    'config.json': '{"model_type": "vit", "limit": [0.0, Infinity]}',
  },
  'org/ViT_Base@refs/pr/1': {
    'preprocessor_config.json': { image_processor_type: 'ViTImageProcessor', size: square(16) },
  },
  'org/nested@main': {
    'processor_config.json': {
      processor_class: 'LlavaOnevisionProcessor',
      image_processor: { image_processor_type: 'SiglipImageProcessor', size: square(20) },
      video_processor: { video_processor_type: 'LlavaOnevisionVideoProcessor', size: square(12) },
    },
    'preprocessor_config.json': { image_processor_type: 'SiglipImageProcessor', size: square(99) },
  },
  'org/qwen@main': {
    'preprocessor_config.json': QWEN,
    'processor_config.json': { processor_class: 'Qwen2VLProcessor' },
  },
  'org/omni@main': { 'preprocessor_config.json': { ...WHISPER, ...QWEN, hop_length: 160 } },
  'org/videomae@main': {
    'preprocessor_config.json': { feature_extractor_type: 'VideoMAEFeatureExtractor', size: 16, crop_size: 16 },
  },
  'timm/resnet@main': {
    'config.json': { architecture: 'resnet18', label_names: ['a'], pretrained_cfg: { input_size: [3, 18, 18] } },
  },
  'private/whisper@main': { 'preprocessor_config.json': WHISPER },
  'org/text@main': { 'config.json': { model_type: 'bert' } },
};
