from typing import Final

NO_TYPE: Final = None
BOOL: Final = "bool"
UINT8: Final = "uint8"
UINT16: Final = "uint16"
UINT32: Final = "uint32"
UINT64: Final = "uint64"
INT8: Final = "int8"
INT16: Final = "int16"
INT32: Final = "int32"
INT64: Final = "int64"
FLOAT16: Final = "float16"
BFLOAT16: Final = "bfloat16"
FLOAT: Final = "float32"
FLOAT64: Final = "float64"

RGB: Final = "rgb"
BGR: Final = "bgr"
GRAY: Final = "gray"
YCbCr: Final = "ycbcr"
ANY_DATA: Final = "any_data"

INTERP_NN: Final = "nearest"
INTERP_LINEAR: Final = "linear"
INTERP_CUBIC: Final = "cubic"
INTERP_LANCZOS3: Final = "lanczos3"
INTERP_TRIANGULAR: Final = "triangular"
INTERP_GAUSSIAN: Final = "gaussian"
