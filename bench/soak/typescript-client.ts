// Makes the soak's calls with the TypeScript client, by `run` and by `map` in turns. Its argument is the server's URL.
import { createInterface } from 'node:readline';
import { type Batch, Client, type Tensor } from '#client';
import type { Order } from './clients.js';

const client = new Client(process.argv[2]);
let turn = 0;

for await (const line of createInterface(process.stdin)) {
  const { name, frame, shape, expected, times, in_flight } = JSON.parse(line) as Order;
  const inputs: Tensor[] = [{ dtype: 'uint8', shape, data: Buffer.from(frame, 'base64') }];
  const right = Buffer.from(expected, 'base64');
  const check = (batch: Batch) => {
    const { buffer, byteOffset, byteLength } = batch.tensor('out').data;
    if (!right.equals(new Uint8Array(buffer, byteOffset, byteLength))) throw new Error(`an output of ${name} is wrong`);
  };
  let left = times;
  const lane = async () => {
    while (left-- > 0) check(await client.run(name, inputs, { timeout_seconds: 600 }));
  };
  if (turn++ % 2 === 0) await Promise.all(Array.from({ length: in_flight }, lane));
  else for await (const batch of client.map(name, Array<Tensor[]>(times).fill(inputs), { in_flight })) check(batch);
  console.log('done');
}
