import { dtypeNames, type DType } from '../frames/tensor.js';

/** The protocol's name, such as `FP16` or `UINT8`. */
export const datatypeOf = (dtype: DType) => dtype.replace('float', 'fp').toUpperCase();

/** Every datatype but `BYTES`. */
export const dtypeByDatatype = new Map(dtypeNames.map((dtype) => [datatypeOf(dtype), dtype]));
