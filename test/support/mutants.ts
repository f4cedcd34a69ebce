import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { Test } from 'tap';
import type { MemoryView } from '../../src/memory/schemas.js';
import { chain, file, frameOf, type Step } from './inputs.js';
import type { Service } from './service.js';

const MUTANTS = Number(process.env.HEADRACE_TEST_MUTANTS ?? 16);
const BATCH = 8;
const MOST_ROUNDS = 4;
/** Of malloc's, for each file. The heap's own noise is far less, and the state of any decoder far more. */
const MOST_BYTES_LOST = 500;

/** Half are cut, and half have bytes changed, mostly in their headers. */
export function mutantsOf(bytes: Buffer, seed: number): Buffer[] {
  const place = fc.oneof(...[60, 600, bytes.length].map((end) => fc.noBias(fc.nat(Math.min(end, bytes.length) - 1))));
  const cut = place.map((end) => bytes.subarray(0, end));
  const changed = fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1, maxLength: 4 }).map((edits) => {
    const copy = Buffer.from(bytes);
    for (const [at, value] of edits) copy[at] = value;
    return copy;
  });
  return [cut, changed].flatMap((kind) => fc.sample(kind, { seed, numRuns: MUTANTS / 2 }));
}

/** Asserts that `work` on so many files leaves the server's pools and its heap as they were. */
export async function assertFlatHeap(
  t: Test,
  service: Service,
  files: number,
  work: () => Promise<void>,
): Promise<void> {
  const heapAfterAll = async () => {
    await work();
    await service.post('/v1/admin/memory/release');
    return ((await service.get('/v1/admin/memory')).json as MemoryView).process.native_heap_used_bytes;
  };
  // The first round loads libraries. V8's compilers use the same heap now and then, but a leak shows in every round.
  const growths: number[] = [];
  const isFlat = () => growths.some((bytes) => bytes < MOST_BYTES_LOST * files);
  for (let before = await heapAfterAll(); growths.length < MOST_ROUNDS && !isFlat();) {
    const after = await heapAfterAll();
    growths.push(after - before);
    before = after;
  }
  t.ok(isFlat(), `the heap grew by ${growths.join(', ')} bytes`);
  await service.drains(t);
}

/** Asserts that seeded damage to the files is never the server's fault, and leaks nothing. */
export async function survivesDamage(t: Test, service: Service, decoder: Step, files: Buffer[]): Promise<void> {
  await service.put('mutants', chain([decoder], { batch_size: BATCH, on_error: 'skip' }, true));
  const mutants = files.flatMap(mutantsOf);
  await assertFlatHeap(t, service, mutants.length, async () => {
    for (let first = 0; first < mutants.length; first += BATCH) {
      const { status, json } = await service.post(
        'mutants/run',
        frameOf(mutants.slice(first, first + BATCH).map(file)),
      );
      assert.ok(status < 500, `file ${Math.floor(first / MUTANTS)}: ${JSON.stringify(json)}`);
    }
  });
}
