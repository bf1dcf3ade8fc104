"""Non-uniform test data, in every type and layout."""

import itertools

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype("float32"), np.dtype("float16"), BFLOAT16]
INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = [*FLOATS, *INTEGERS, np.dtype("bool")]

# The least work that makes CUDA's tuning choose each tile of tensors, as (batch, m, k, n).
TENSOR_TILE_CASES = [
    (FLOATS[0], (1, 17, 21, 3)),
    (FLOATS[0], (264, 61, 21, 3)),
    (FLOATS[0], (264, 125, 21, 3)),
    *itertools.product(FLOATS[1:], [(100, 65, 21, 67), (83, 65, 180, 193)]),
]


def sample(shape, dtype="float32", seed=0):
    """Floats around zero; integers over their whole range, with some ties and zeros."""
    rng = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype in FLOATS:
        return np.asarray(rng.standard_normal(shape)).astype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    limits = np.iinfo(dtype)
    wide = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return np.where(rng.random(shape) < 0.3, rng.integers(0, 3, shape, dtype), wide)


def factors(shape, dtype="float32", seed=0):
    """Values whose products neither overflow nor settle at zero."""
    x = sample(shape, dtype, seed)
    if x.dtype in FLOATS:
        wide = x.astype(np.float32)
        return np.asarray(np.copysign(1 + wide / 256, wide)).astype(dtype)
    return np.asarray(x | x.dtype.type(1))


def with_specials(x, seed=0):
    """A float array with some NaNs, infinities and zeros of both signs; any other as it is."""
    if x.dtype not in FLOATS:
        return x
    rng = np.random.default_rng(seed)
    specials = rng.choice([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0], x.shape)
    return np.where(rng.random(x.shape) < 0.05, np.asarray(specials).astype(x.dtype), x)


def laid_out(x, order, steps, margin):
    """`x`'s values as a view of a larger array, with axes stored in `order`, `steps` apart."""
    sizes = [size * abs(step) + margin for size, step in zip(x.shape, steps, strict=True)]
    base = sample([sizes[axis] for axis in order], x.dtype, seed=99).transpose(np.argsort(order))
    view = base[(*(slice(margin, None) for _ in steps), ...)]
    view = view[(*(slice(None, None, step) for step in steps), ...)]
    view[...] = x
    return view


class Tensor:
    """Another library's array: it offers DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


dtypes = st.sampled_from(DTYPES)
seeds = st.integers(0, 2**16)

_SIZES = st.one_of(st.integers(1, 5), st.integers(0, 40), st.sampled_from([64, 129, 300, 1025]))


@st.composite
def shapes(draw, min_rank=0, max_rank=4, max_size=20_000):
    shape = []
    for _ in range(draw(st.integers(min_rank, max_rank))):
        room = max_size // int(np.prod([max(size, 1) for size in shape]))
        shape.append(min(draw(_SIZES), room))
    return tuple(draw(st.permutations(shape)))


@st.composite
def layouts(draw, x):
    """`x` as it is, or transposed, strided, reversed or offset in memory."""
    if draw(st.booleans()):
        return x
    order = draw(st.permutations(range(x.ndim)))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -2])) for _ in x.shape]
    return laid_out(x, order, steps, draw(st.integers(0, 1)))


@st.composite
def broadcastable_to(draw, shape):
    kept = shape[draw(st.integers(0, len(shape))) :] if draw(st.booleans()) else shape
    return tuple(draw(st.sampled_from([size, size, size, 1])) for size in kept)
