// Some tools label a photo as it is stored, and others as its EXIF turns it. The size in the JSON often tells which.
import type { Addon } from '../../../addon/types.js';
import { fileError } from '../../errors.js';
import type { CocoImage, CocoObject } from './annotations.js';

const [START_OF_IMAGE, APP1, START_OF_SCAN] = [0xffd8, 0xffe1, 0xffda];
const [EXIF, LITTLE_ENDIAN, ORIENTATION_TAG, ENTRY_BYTES] = [0x45786966, 0x4949, 0x112, 12];
/** From this orientation on, the width and the height change places. */
const [AS_STORED, FIRST_TRANSPOSED] = [1, 5];

/** Clears the orientation in the TIFF structure from `start` to `end`. */
function clearInTiff(file: DataView, start: number, end: number): void {
  const little = file.getUint16(start) === LITTLE_ENDIAN;
  const directory = start + file.getUint32(start + 4, little);
  if (directory + 2 > end) return;
  const last = Math.min(end, directory + 2 + ENTRY_BYTES * file.getUint16(directory, little));
  for (let entry = directory + 2; entry + ENTRY_BYTES <= last; entry += ENTRY_BYTES)
    if (file.getUint16(entry, little) === ORIENTATION_TAG) file.setUint16(entry + 8, AS_STORED, little);
}

/** Clears the orientation in a JPEG's EXIF, in place. */
function clearOrientation(bytes: Uint8Array): void {
  const file = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (file.getUint16(0) !== START_OF_IMAGE) return;
  for (let at = 2, end; at + 4 <= bytes.length; at = end) {
    const marker = file.getUint16(at);
    end = at + 2 + file.getUint16(at + 2);
    if (marker === START_OF_SCAN || end > bytes.length) return;
    if (marker === APP1 && at + 18 <= end && file.getUint32(at + 4) === EXIF) clearInTiff(file, at + 10, end);
  }
}

const remedy = (choice: string) =>
  `Set the decoder's "adjust_orientation" (or the reader's, if it has no decoder) to ${choice}`;

/** Why the decoded image may not match its annotations, if so. `turns` is the decoder's `adjust_orientation`. */
function mismatchOf(bytes: Uint8Array, labelled: CocoImage, turns: boolean | undefined, addon: Addon) {
  const stored = addon.imageHeader(bytes);
  if (!stored) return undefined;
  const { width, height, orientation } = stored;
  // Only the shapes are compared, since a dataset's images may have been scaled.
  const likeness = Math.sign(width - height) * Math.sign(labelled.width - labelled.height);
  if (orientation >= FIRST_TRANSPOSED && likeness < 0)
    return turns === false ? `was labelled upright, but would be decoded as stored. ${remedy('true')}` : undefined;
  if (orientation >= FIRST_TRANSPOSED && likeness > 0) {
    if (turns === false) return undefined;
    clearOrientation(bytes);
    const isCleared = addon.imageHeader(bytes)?.orientation === AS_STORED;
    return isCleared ? undefined : `was labelled as stored, but would be turned upright. ${remedy('false')}`;
  }
  if (likeness < 0 && labelled.width === height && labelled.height === width)
    return `is ${width}×${height}, but was labelled as ${height}×${width}. Turn the image, or correct its annotations`;
  if (orientation === AS_STORED || turns !== undefined) return undefined;
  const doubt = `has the EXIF orientation ${orientation}, and its size does not tell how it was labelled.`;
  return `${doubt} ${remedy('true if it was labelled upright, or false if as stored')}`;
}

/** Makes the image decode as it was labelled, or throws where that cannot be known or done. */
export function orientAsAnnotated(
  { name, bytes }: { name: string; bytes: Uint8Array },
  labelled: CocoImage & { objects: CocoObject[] },
  turns: boolean | undefined,
  addon: Addon,
): void {
  const mismatch = mismatchOf(bytes, labelled, turns, addon);
  if (mismatch && labelled.objects.length > 0) throw fileError('invalid_sample', name, mismatch);
}
