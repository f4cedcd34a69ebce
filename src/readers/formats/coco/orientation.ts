// Some tools label a photo as it is stored, and others as its EXIF turns it. The size in the JSON tells which.
import type { CocoImage } from './annotations.js';

const [START_OF_IMAGE, APP1, START_OF_SCAN] = [0xffd8, 0xffe1, 0xffda];
/** Baseline, extended and progressive. */
const STARTS_OF_FRAME = [0xffc0, 0xffc1, 0xffc2];
const [EXIF, LITTLE_ENDIAN, ORIENTATION_TAG, ENTRY_BYTES] = [0x45786966, 0x4949, 0x112, 12];
/** From this orientation on, the width and the height change places. */
const [AS_STORED, FIRST_TRANSPOSED] = [1, 5];

/** Where the orientation lies in the TIFF structure from `start` to `end`. */
function findOrientation(file: DataView, start: number, end: number) {
  const little = file.getUint16(start) === LITTLE_ENDIAN;
  const directory = start + file.getUint32(start + 4, little);
  if (directory + 2 > end) return undefined;
  const last = Math.min(end, directory + 2 + ENTRY_BYTES * file.getUint16(directory, little));
  for (let entry = directory + 2; entry + ENTRY_BYTES <= last; entry += ENTRY_BYTES)
    if (file.getUint16(entry, little) === ORIENTATION_TAG) return { at: entry + 8, little };
  return undefined;
}

/** Clears a JPEG's quarter turn, in place, if the annotations have the size of its stored pixels. */
export function orientAsAnnotated(bytes: Uint8Array, { width, height }: CocoImage): void {
  const file = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (width === height || bytes.length < 2 || file.getUint16(0) !== START_OF_IMAGE) return;
  let orientation: ReturnType<typeof findOrientation>;
  for (let at = 2, end; at + 4 <= bytes.length; at = end) {
    const marker = file.getUint16(at);
    end = at + 2 + file.getUint16(at + 2);
    if (marker === START_OF_SCAN || end > bytes.length) return;
    if (marker === APP1 && at + 18 <= end && file.getUint32(at + 4) === EXIF)
      orientation ??= findOrientation(file, at + 10, end);
    if (!STARTS_OF_FRAME.includes(marker) || at + 9 > end) continue;
    const isAsStored = file.getUint16(at + 5) === height && file.getUint16(at + 7) === width;
    if (isAsStored && orientation && file.getUint16(orientation.at, orientation.little) >= FIRST_TRANSPOSED)
      file.setUint16(orientation.at, AS_STORED, orientation.little);
    return;
  }
}
