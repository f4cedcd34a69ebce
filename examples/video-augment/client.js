// Takes batches of augmented clips, with a vector of labels for each. In clips.txt, a file's label is its row of the
// matrix. The matrix stays here: it grows with the dataset, and a lookup costs next to nothing.
//
//   node examples/video-augment/client.js http://localhost:8000 labels.npy [BATCHES [PIPELINE.json]]
import { readFileSync } from 'node:fs';
import { batchesOf } from '#src/frames/batches.js';
import { decodeFrame } from '#src/frames/decode.js';
import { decodeNpy } from '#src/frames/npy.js';
import { elementReader } from '#src/frames/tensor.js';

const [server, matrixFile, batches = '1', specFile = new URL('pipeline.json', import.meta.url)] = process.argv.slice(2);
if (!matrixFile) throw new Error('Give the address of the server, and a .npy matrix with a row for each label.');

const matrix = decodeNpy(readFileSync(matrixFile));
const [rowCount = 0, classCount = 0] = matrix.shape;
const elementAt = elementReader(matrix);

/** @param {number} row */
function labelsOf(row) {
  if (row < 0 || row >= rowCount) throw new Error(`${matrixFile} has no row ${row}.`);
  return Array.from({ length: classCount }, (_, column) => Number(elementAt(row * classCount + column)));
}

/** @type {(method: string, path: string, body?: string) => Promise<Uint8Array>} */
async function call(method, path, body) {
  const response = await fetch(`${server}/v1/pipelines/video-augment${path}`, { method, body });
  if (!response.ok) throw new Error(await response.text());
  return new Uint8Array(await response.arrayBuffer());
}

await call('PUT', '', readFileSync(specFile, 'utf8'));
for (let left = Number(batches); left > 0; left--) {
  const frame = decodeFrame(await call('POST', '/run'));
  const { videos = [], rows = [] } = Object.fromEntries(batchesOf(frame));
  const labels = rows.map((row) => labelsOf(Number(elementReader(row)(0))));
  // A training step would go here.
  console.log(
    JSON.stringify({ keys: frame.metadata.keys, shape: [videos.length, ...(videos[0]?.shape ?? [])], labels }),
  );
}
