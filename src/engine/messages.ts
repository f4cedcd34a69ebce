import { z } from 'zod';
import { Problem } from '../errors.js';

const MAX_MESSAGE_BYTES = 64 * 1024;
const MAX_SLOTS = 64;

const index = z.int().min(0);
const slotSet = { count: z.int().min(1).max(MAX_SLOTS), bytes: z.int().min(1) };

const messageSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('slots'),
    inputs: z.strictObject(slotSet).optional(),
    outputs: z.strictObject({ ...slotSet, memory: z.enum(['shared', 'cuda']).default('shared') }).optional(),
  }),
  z.strictObject({
    type: z.literal('run'),
    input: index,
    offset: index.default(0),
    bytes: index,
    release: z.array(index).default([]),
  }),
  z.strictObject({ type: z.literal('release'), outputs: z.array(index) }),
]);

/** A text message from a stream's client. docs/shared-memory.md describes each. */
export type Message = z.infer<typeof messageSchema>;
export type SlotsMessage = Extract<Message, { type: 'slots' }>;
export type RunMessage = Extract<Message, { type: 'run' }>;

const invalid = (cause: string) =>
  new Problem(
    'invalid_message',
    `${cause}. A stream takes frames as binary messages, and JSON of the type "slots", "run" or "release" as text.`,
  );

export function parseMessage(text: Buffer): Message {
  if (text.length > MAX_MESSAGE_BYTES) throw invalid(`A text message may have at most ${MAX_MESSAGE_BYTES} bytes`);
  let json: unknown;
  try {
    json = JSON.parse(text.toString());
  } catch {
    throw invalid('The text is not JSON');
  }
  const result = messageSchema.safeParse(json);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalid(`At /${issue?.path.join('/') ?? ''}: ${issue?.message.slice(0, 200) ?? 'invalid'}`);
}
