// Every stored checkpoint relies on these functions giving what they give today.

function scramble(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x7feb352d);
  word = Math.imul(word ^ (word >>> 15), 0x846ca68b);
  return (word ^ (word >>> 16)) >>> 0;
}

/** Folds whole numbers of up to 53 bits into 32. */
export function mix(...numbers: number[]): number {
  let hash = 0x9e3779b9;
  for (const number of numbers) hash = scramble(scramble(hash + number) + Math.floor(number / 2 ** 32) + 1);
  return hash;
}

const ROUNDS = 8;
/** Fewer, and some orders of a short list are far likelier than others. */
const LEAST_HALF_BITS = 3;

/** The item at each position of a list. */
export type Order = (position: number) => number;

export const unshuffled: Order = (position) => position;

/** A shuffle of `count` items that takes no memory: a Feistel network, walked until it lands within range. */
export function permutation(count: number, seed: number): Order {
  const halfBits = Math.max(LEAST_HALF_BITS, Math.ceil(Math.log2(count) / 2));
  const half = 2 ** halfBits;
  const keys = Array.from({ length: ROUNDS }, (_, round) => mix(seed, round));
  return (position) => {
    do {
      let [left, right] = [Math.floor(position / half), position % half];
      for (const key of keys) {
        const mixed = left ^ (scramble(right + key) & (half - 1));
        left = right;
        right = mixed;
      }
      position = left * half + right;
    } while (position >= count);
    return position;
  };
}
