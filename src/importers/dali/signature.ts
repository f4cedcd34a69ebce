export const DALI_TYPE = 'application/x-dali';

/** A serialized pipeline begins with the tag of its first field, which no text does. */
export const looksLikeDali = (bytes: Uint8Array) => bytes[0] === 0x08;
