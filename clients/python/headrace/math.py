"""Functions of each element, under the names of DALI's `math`."""
# Written by "npm run generate". Do not edit.
# ruff: noqa
# fmt: off

from __future__ import annotations

from typing import cast as _cast

from ._graph import Input as _Input, Node as _Node, call as _call, takes_lists as _takes_lists

@_takes_lists
def abs(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The absolute value. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.abs", locals(), 1))

@_takes_lists
def acos(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The inverse cosine, in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.acos", locals(), 1))

@_takes_lists
def acosh(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The inverse hyperbolic cosine. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.acosh", locals(), 1))

@_takes_lists
def add(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The sum of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.add", locals(), 1))

@_takes_lists
def asin(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The inverse sine, in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.asin", locals(), 1))

@_takes_lists
def asinh(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The inverse hyperbolic sine. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.asinh", locals(), 1))

@_takes_lists
def atan(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The inverse tangent, in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.atan", locals(), 1))

@_takes_lists
def atan2(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The angle in radians of a point, whose inputs are y and x. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.atan2", locals(), 1))

@_takes_lists
def atanh(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The inverse hyperbolic tangent. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.atanh", locals(), 1))

@_takes_lists
def bitand(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Bitwise AND, written `&`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Inputs must be integers or bool.
    """
    return _cast("_Node", _call("math.bitand", locals(), 1))

@_takes_lists
def bitor(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Bitwise OR, written `|`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Inputs must be integers or bool.
    """
    return _cast("_Node", _call("math.bitor", locals(), 1))

@_takes_lists
def bitxor(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Bitwise XOR, written `^`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Inputs must be integers or bool.
    """
    return _cast("_Node", _call("math.bitxor", locals(), 1))

@_takes_lists
def cbrt(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The cube root. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.cbrt", locals(), 1))

@_takes_lists
def ceil(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Rounds up to a whole number. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.ceil", locals(), 1))

@_takes_lists
def clamp(_input0: _Input, _input1: _Input, _input2: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Clamps the first input: `min(max(first, second), third)`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.clamp", locals(), 1))

@_takes_lists
def cos(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The cosine of an angle in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.cos", locals(), 1))

@_takes_lists
def cosh(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The hyperbolic cosine. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.cosh", locals(), 1))

@_takes_lists
def div(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """True division, written `/`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.div", locals(), 1))

@_takes_lists
def eq(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Whether the first input is equal to the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers.
    """
    return _cast("_Node", _call("math.eq", locals(), 1))

@_takes_lists
def exp(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """e to the power of the input. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.exp", locals(), 1))

@_takes_lists
def fabs(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The absolute value. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.fabs", locals(), 1))

@_takes_lists
def fdiv(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Another name for `math.div`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.fdiv", locals(), 1))

@_takes_lists
def floor(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Rounds down to a whole number. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.floor", locals(), 1))

@_takes_lists
def floordiv(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Written `//`. As in DALI, integers truncate (a zero divisor gives 0), and floats are not rounded at all. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.floordiv", locals(), 1))

@_takes_lists
def fpow(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The first input to the power of the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.fpow", locals(), 1))

@_takes_lists
def geq(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Whether the first input is at least the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers.
    """
    return _cast("_Node", _call("math.geq", locals(), 1))

@_takes_lists
def gt(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Whether the first input is greater than the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers.
    """
    return _cast("_Node", _call("math.gt", locals(), 1))

@_takes_lists
def leq(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Whether the first input is at most the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers.
    """
    return _cast("_Node", _call("math.leq", locals(), 1))

@_takes_lists
def log(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The natural logarithm. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.log", locals(), 1))

@_takes_lists
def log10(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The logarithm to base 10. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.log10", locals(), 1))

@_takes_lists
def log2(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The logarithm to base 2. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.log2", locals(), 1))

@_takes_lists
def lt(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Whether the first input is less than the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers.
    """
    return _cast("_Node", _call("math.lt", locals(), 1))

@_takes_lists
def max(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The greater of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.max", locals(), 1))

@_takes_lists
def min(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The lesser of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.min", locals(), 1))

@_takes_lists
def mod(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The remainder, with the sign of the first input, like C's `fmod`. Integers give 0 for a zero divisor. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.mod", locals(), 1))

@_takes_lists
def mul(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The product of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.mul", locals(), 1))

@_takes_lists
def neg(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The input with its sign changed. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.neg", locals(), 1))

@_takes_lists
def neq(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Whether the first input is not equal to the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers.
    """
    return _cast("_Node", _call("math.neq", locals(), 1))

@_takes_lists
def plus(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The input unchanged, written as a unary `+`.
    """
    return _cast("_Node", _call("math.plus", locals(), 1))

@_takes_lists
def pow(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The first input to the power of the second. Integers give 0 for a negative exponent. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.pow", locals(), 1))

@_takes_lists
def rsqrt(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """One over the square root. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.rsqrt", locals(), 1))

@_takes_lists
def sin(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The sine of an angle in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.sin", locals(), 1))

@_takes_lists
def sinh(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The hyperbolic sine. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.sinh", locals(), 1))

@_takes_lists
def sqrt(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The square root. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.sqrt", locals(), 1))

@_takes_lists
def sub(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The first input minus the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow.
    """
    return _cast("_Node", _call("math.sub", locals(), 1))

@_takes_lists
def tan(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The tangent of an angle in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.tan", locals(), 1))

@_takes_lists
def tanh(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The hyperbolic tangent. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.
    """
    return _cast("_Node", _call("math.tanh", locals(), 1))
