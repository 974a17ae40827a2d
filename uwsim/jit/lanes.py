"""Lanes: eight real or complex numbers that a kernel treats as one, in the CPU's vector registers.

Kernels do ordinary arithmetic on lanes, mixed freely with scalars, so that their code reads like the
equations while eight modes or phones advance together. LLVM splits the vectors on narrower CPUs. Each lane's
result is the same whatever its neighbours hold.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, lower_getattr, models, register_model, type_callable

from . import FAST_MATH

WIDTH = 8

intrinsic: Any = extending.intrinsic  # a kernel calls one without its first argument
_FLAGS = sorted(FAST_MATH)

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_STORAGE = {
    "real": _VECTOR,
    "complex": ir.LiteralStructType([_VECTOR, _VECTOR]),
    "mask": ir.VectorType(ir.IntType(1), WIDTH),
}


class Lanes(types.Type):
    """The numba type of lanes; its name says what they hold."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        super().__init__(f"{kind} lanes")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _STORAGE[lanes.kind])


REAL, COMPLEX, MASK = Lanes("real"), Lanes("complex"), Lanes("mask")

# While code is emitted, a number is its real and imaginary vectors, the second None for a real number.
Parts = tuple[Any, Any]


class Emitter:
    """Writes the LLVM instructions for arithmetic on lanes."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def spread(self, scalar: Any, width: int = WIDTH) -> Any:
        empty = ir.VectorType(scalar.type, width)(ir.Undefined)
        return self.shuffle(self.builder.insert_element(empty, scalar, ir.IntType(32)(0)), empty, [0] * width)

    def shuffle(self, first: Any, second: Any, order: list[int]) -> Any:
        return self.builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))

    def split(self, kind: Any, value: Any) -> Parts:
        if kind == COMPLEX:
            return self.builder.extract_value(value, 0), self.builder.extract_value(value, 1)
        if isinstance(kind, Lanes):
            return value, None
        if isinstance(kind, types.Complex):
            value = self.context.cast(self.builder, value, kind, types.complex128)
            real, imag = (self.spread(self.builder.extract_value(value, part)) for part in (0, 1))
            return real, imag
        return self.spread(self.context.cast(self.builder, value, kind, types.float64)), None

    def join(self, real: Any, imag: Any) -> Any:
        return real if imag is None else cgutils.make_anonymous_struct(self.builder, [real, imag])

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)

    def plus(self, a: Any, b: Any) -> Any:
        return a if b is None else b if a is None else self.builder.fadd(a, b, flags=_FLAGS)

    def minus(self, a: Any, b: Any) -> Any:
        return a if b is None else self.builder.fsub(_VECTOR(0.0) if a is None else a, b, flags=_FLAGS)

    def times(self, a: Any, b: Any) -> Any:
        return None if a is None or b is None else self.builder.fmul(a, b, flags=_FLAGS)

    def add(self, a: Parts, b: Parts) -> Parts:
        return self.plus(a[0], b[0]), self.plus(a[1], b[1])

    def subtract(self, a: Parts, b: Parts) -> Parts:
        return self.minus(a[0], b[0]), self.minus(a[1], b[1])

    def multiply(self, a: Parts, b: Parts) -> Parts:
        real = self.minus(self.times(a[0], b[0]), self.times(a[1], b[1]))
        return real, self.plus(self.times(a[0], b[1]), self.times(a[1], b[0]))

    def square_magnitude(self, a: Parts) -> Any:
        return self.plus(self.times(a[0], a[0]), self.times(a[1], a[1]))

    def divide(self, a: Parts, b: Parts) -> Parts:
        if b[1] is not None:
            a, b = self.multiply(a, (b[0], self.minus(None, b[1]))), (self.square_magnitude(b), None)
        return self.multiply(a, (self.builder.fdiv(_VECTOR(1.0), b[0]), None))


def _common(*kinds: Any) -> Lanes:
    return COMPLEX if any(kind == COMPLEX or isinstance(kind, types.Complex) for kind in kinds) else REAL


def _define(function: Any, arity: int, emit: Callable[..., Parts], result: Lanes | None = None) -> None:
    """Teach numba `function` for lanes mixed with scalars. By default it is complex if any argument is."""

    def typer(*kinds: Any) -> Lanes | None:
        builtin = function.__module__ != __name__
        if builtin and not any(isinstance(kind, Lanes) for kind in kinds):
            return None
        return result or _common(*kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        emitter = Emitter(context, builder)
        return emitter.join(*emit(emitter, *map(emitter.split, signature.args, values)))

    typers: dict[int, Any] = {
        1: lambda a: typer(a),
        2: lambda a, b: typer(a, b),
        3: lambda a, b, c: typer(a, b, c),
    }
    type_callable(function)(lambda context: typers[arity])
    if function.__module__ == __name__:
        lower_builtin(function, *[types.Any] * arity)(lower)
    else:
        for pair in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes))[: 2 * arity - 1]:
            lower_builtin(function, *pair[:arity])(lower)


def _primitive(result: Lanes | None = None) -> Callable[[Callable[..., Parts]], Callable[..., Any]]:
    """Make a function for kernels out of one that takes an Emitter and its arguments' parts."""

    def decorate(emit: Callable[..., Parts]) -> Callable[..., Any]:
        _define(emit, emit.__code__.co_argcount - 1, emit, result)
        return emit

    return decorate


for _name, _emit in {
    "add": Emitter.add,
    "sub": Emitter.subtract,
    "mul": Emitter.multiply,
    "truediv": Emitter.divide,
}.items():
    _define(getattr(operator, _name), 2, _emit)
    _define(getattr(operator, "i" + _name), 2, _emit)
_define(operator.neg, 1, lambda e, a: e.subtract((None, None), a))
_define(operator.lt, 2, lambda e, a, b: (e.builder.fcmp_ordered("<", a[0], b[0]), None), MASK)
_define(operator.gt, 2, lambda e, a, b: (e.builder.fcmp_ordered(">", a[0], b[0]), None), MASK)
_define(operator.and_, 2, lambda e, a, b: (e.builder.and_(a[0], b[0]), None), MASK)
_define(operator.xor, 2, lambda e, a, b: (e.builder.xor(a[0], b[0]), None), MASK)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Lanes

    def resolve_real(self, lanes: Lanes) -> Lanes:
        return REAL

    resolve_imag = resolve_real


lower_getattr(Lanes, "real")(lambda context, builder, kind, z: Emitter(context, builder).split(kind, z)[0])
lower_getattr(COMPLEX, "imag")(lambda context, builder, kind, z: builder.extract_value(z, 1))


@_primitive()
def spread(e: Emitter, scalar: Parts) -> Parts:
    """A scalar in every lane."""
    return scalar


@_primitive(REAL)
def count_from(e: Emitter, first: Parts) -> Parts:
    """first, first + 1, ..., first + 7."""
    return e.plus(first[0], _VECTOR([float(offset) for offset in range(WIDTH)])), None


@_primitive(COMPLEX)
def make_complex(e: Emitter, real: Parts, imag: Parts) -> Parts:
    return real[0], imag[0]


@_primitive()
def conjugate(e: Emitter, z: Parts) -> Parts:
    return z[0], e.minus(None, z[1])


@_primitive(REAL)
def abs2(e: Emitter, z: Parts) -> Parts:
    """The squared magnitude."""
    return e.square_magnitude(z), None


@_primitive(REAL)
def size(e: Emitter, z: Parts) -> Parts:
    """|Re z| + |Im z|: a magnitude that needs no square root."""
    real, imag = (part and e.call(f"llvm.fabs.v{WIDTH}f64", _VECTOR, part) for part in z)
    return e.plus(real, imag), None


@_primitive(REAL)
def sqrt(e: Emitter, x: Parts) -> Parts:
    return e.call(f"llvm.sqrt.v{WIDTH}f64", _VECTOR, x[0]), None


@_primitive(REAL)
def nearest_integer(e: Emitter, x: Parts) -> Parts:
    return e.call(f"llvm.rint.v{WIDTH}f64", _VECTOR, x[0]), None


@_primitive(REAL)
def power_of_two(e: Emitter, n: Parts) -> Parts:
    """2ⁿ for whole n from -1022 to 1023."""
    exponent = e.builder.add(e.builder.fptosi(n[0], _BITS), _BITS(1023))
    return e.builder.bitcast(e.builder.shl(exponent, _BITS(52)), _VECTOR), None


@_primitive(REAL)
def binary_exponent(e: Emitter, x: Parts) -> Parts:
    """floor(log₂ x) of a positive number."""
    exponent = e.builder.lshr(e.builder.bitcast(x[0], _BITS), _BITS(52))
    return e.builder.sitofp(e.builder.sub(exponent, _BITS(1023)), _VECTOR), None


@_primitive()
def where(e: Emitter, mask: Parts, yes: Parts, no: Parts) -> Parts:
    zero = _VECTOR(0.0)
    imag = (yes[1] or no[1]) and e.builder.select(mask[0], yes[1] or zero, no[1] or zero)
    return e.builder.select(mask[0], yes[0], no[0]), imag


@intrinsic
def polynomial(typing: Any, coefficients: Any, z: Any) -> Any:
    """Σ coefficients[n] zⁿ for a tuple of reals. A complex z is reduced by z² = 2 Re(z) z - |z|²."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        e = Emitter(context, builder)
        terms = [e.spread(term) for term in cgutils.unpack_tuple(builder, values[0])]
        real, imag = parts = e.split(z, values[1])
        high = terms.pop()
        if imag is None:
            for term in reversed(terms):
                high = e.plus(term, e.times(high, real))
            return high
        low, twice, square = terms.pop(), e.plus(real, real), e.square_magnitude(parts)
        for term in reversed(terms):
            high, low = e.plus(low, e.times(twice, high)), e.minus(term, e.times(square, high))
        return e.join(e.plus(low, e.times(real, high)), e.times(imag, high))

    return z(coefficients, z), lower


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    """One lane, as a scalar."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        e = Emitter(context, builder)
        return e.join(
            *(part and builder.extract_element(part, values[1]) for part in e.split(lanes, values[0]))
        )

    return {REAL: types.float64, COMPLEX: types.complex128, MASK: types.boolean}[lanes](lanes, index), lower


@intrinsic
def like(typing: Any, lanes: Any, scalar: Any) -> Any:
    """A complex scalar as it is beside complex lanes, and its real part beside real ones."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return values[1] if lanes == COMPLEX else builder.extract_value(values[1], 0)

    return (scalar if lanes == COMPLEX else scalar.underlying_float)(lanes, scalar), lower


class _Window:
    """The eight items of a C-ordered array from an index on, cut short at the end of the last axis."""

    def __init__(self, e: Emitter, signature: Any, values: Any) -> None:
        context, builder, (kind, index_kind) = e.context, e.builder, signature.args[:2]
        assert kind.layout == "C"
        array = context.make_array(kind)(context, builder, values[0])
        several = isinstance(index_kind, types.BaseTuple)
        given = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True) if several else None
        index = [context.cast(builder, i, k, types.intp) for i, k in given or [(values[1], index_kind)]]
        self.parts = 2 if isinstance(kind.dtype, types.Complex) else 1
        bits, width = kind.dtype.bitwidth // self.parts, self.parts * WIDTH
        self.stored = ir.VectorType(ir.DoubleType() if bits == 64 else ir.FloatType(), width)
        self.doubles = ir.VectorType(ir.DoubleType(), width)
        self.suffix = f"v{width}f{bits}.p0"
        item = cgutils.get_item_pointer(context, builder, kind, array, index)
        self.pointer = builder.bitcast(item, self.stored.as_pointer())
        left = builder.sub(cgutils.unpack_tuple(builder, array.shape)[-1], index[-1])
        self.whole = builder.icmp_signed(">=", left, left.type(WIDTH))
        offsets = ir.VectorType(left.type, width)([i // self.parts for i in range(width)])
        self.inside = builder.icmp_signed("<", offsets, e.spread(left, width))


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """array[index] and the seven items after it. Lanes past the end of the row are 0."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        e = Emitter(context, builder)
        window = _Window(e, signature, values)
        slot = cgutils.alloca_once(builder, window.stored)
        with builder.if_else(window.whole, likely=True) as (whole, cut):
            with whole:
                builder.store(builder.load(window.pointer, align=4), slot)
            with cut:
                rest = (window.pointer, ir.IntType(32)(4), window.inside, window.stored(0.0))
                builder.store(e.call(f"llvm.masked.load.{window.suffix}", window.stored, *rest), slot)
        items = builder.fpext(builder.load(slot), window.doubles)
        if window.parts == 1:
            return items
        return e.join(*(e.shuffle(items, items, list(range(part, 2 * WIDTH, 2))) for part in (0, 1)))

    return _common(array.dtype)(array, index), lower


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write array[index] and the seven items after it, as far as the end of the row."""
    assert lanes == _common(array.dtype)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        e = Emitter(context, builder)
        window = _Window(e, signature, values)
        items, imag = e.split(lanes, values[2])
        if imag is not None:
            items = e.shuffle(items, imag, [i // 2 + WIDTH * (i % 2) for i in range(2 * WIDTH)])
        items = builder.fptrunc(items, window.stored)
        with builder.if_else(window.whole, likely=True) as (whole, cut):
            with whole:
                builder.store(items, window.pointer, align=4)
            with cut:
                rest = (items, window.pointer, ir.IntType(32)(4), window.inside)
                e.call(f"llvm.masked.store.{window.suffix}", ir.VoidType(), *rest)

    return types.none(array, index, lanes), lower
