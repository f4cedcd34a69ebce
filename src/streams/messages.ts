import { z } from 'zod';
import { Problem } from '../errors/problem.js';

/** Room for the checkpoint of the largest mix. */
const MAX_MESSAGE_BYTES = 256 * 1024;
export const MAX_SLOTS = 64;

const index = z.int().min(0);
const slotSet = { count: z.int().min(1).max(MAX_SLOTS), bytes: z.int().min(1) };

const outputSlots = z.strictObject({ ...slotSet, memory: z.enum(['shared', 'cuda']).default('shared') });
const release = z.strictObject({ type: z.literal('release'), outputs: z.array(index) });

const messageSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('slots'),
    inputs: z.strictObject(slotSet).optional(),
    outputs: outputSlots.optional(),
  }),
  z.strictObject({
    type: z.literal('run'),
    input: index,
    offset: index.default(0),
    bytes: index,
    release: z.array(index).default([]),
  }),
  release,
]);

const credit = z.strictObject({ type: z.literal('credit'), batches: index });
const onlyOutputSlots = z.strictObject({ type: z.literal('slots'), outputs: outputSlots });

const liveMessageSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('end') }),
  z.strictObject({ type: z.literal('source'), url: z.string() }),
  credit,
  onlyOutputSlots,
  release,
]);

const readerMessageSchema = z.discriminatedUnion('type', [
  credit,
  z.strictObject({ type: z.literal('resume'), checkpoint: z.string() }),
  onlyOutputSlots,
  release,
]);

/** A text message from a stream's client. docs/api.md, docs/datasets.md and docs/live.md describe each. */
export type Message = z.infer<typeof messageSchema>;
export type ReaderMessage = z.infer<typeof readerMessageSchema>;
export type LiveMessage = z.infer<typeof liveMessageSchema>;
export type SlotsMessage = Extract<Message, { type: 'slots' }>;
export type RunMessage = Extract<Message, { type: 'run' }>;

function parse<T>(text: Buffer, schema: z.ZodType<T>, expected: string): T {
  const invalid = (cause: string) => new Problem('invalid_message', `${cause}. ${expected}.`);
  if (text.length > MAX_MESSAGE_BYTES) throw invalid(`A text message may have at most ${MAX_MESSAGE_BYTES} bytes`);
  let json: unknown;
  try {
    json = JSON.parse(text.toString());
  } catch {
    throw invalid('The text is not JSON');
  }
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalid(`At /${issue?.path.join('/') ?? ''}: ${issue?.message.slice(0, 200) ?? 'invalid'}`);
}

export const parseMessage = (text: Buffer): Message =>
  parse(
    text,
    messageSchema,
    'A stream takes frames as binary messages, and JSON of the type "slots", "run" or "release" as text',
  );

export function parseReaderMessage(text: Buffer, isBinary: boolean): ReaderMessage {
  const expected = 'A reader stream takes JSON of the type "credit", "resume", "slots" or "release" as text';
  if (isBinary) throw new Problem('invalid_message', `This pipeline has no inputs. ${expected}.`);
  return parse(text, readerMessageSchema, expected);
}

export const parseLiveMessage = (text: Buffer): LiveMessage =>
  parse(
    text,
    liveMessageSchema,
    'A live stream takes its media as binary messages, and JSON of the type "end", "source", "credit", "slots" or "release" as text',
  );
