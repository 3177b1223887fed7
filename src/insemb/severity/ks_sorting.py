"""Ranking millions of scores quickly."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Places = NDArray[np.int64]

BLOCK = 1 << 17  # Rows that stay in the cache.
_MOST_BANDS = 1 << 13
_HUGE = 1e300


def sort_descending(values: Floats) -> tuple[Places, Floats]:
    """The order from the highest value down, and the values in that order.

    NumPy sorts integers several times faster than it argsorts. So each value gives up its last bits to its row number,
    and the few rows that this leaves out of order are sorted again.
    """
    low = (1 << len(values).bit_length()) - 1
    keys = np.subtract(0.0, values).view(np.int64)
    order = np.arange(len(keys))
    for start in range(0, len(keys), BLOCK):
        block = keys[start : start + BLOCK]
        block ^= (block >> 63) & np.iinfo(np.int64).max  # Now ordered as the floats were.
        block &= ~low
        block |= order[start : start + BLOCK]
    keys.sort()
    ranked = values.take(np.bitwise_and(keys, low, out=order))
    if len(muddled := keys[:-1][ranked[1:] > ranked[:-1]] & ~low):
        muddled = muddled[np.append(True, muddled[1:] != muddled[:-1])]
        starts, ends = np.searchsorted(keys, muddled), np.searchsorted(keys, muddled | low, "right")
        del keys, block
        places = np.repeat(ends - np.cumsum(ends - starts), ends - starts)
        places += np.arange(len(places))
        mended = places[np.argsort(ranked[places])[::-1]]
        order[places], ranked[places] = order[mended], ranked[mended]
    return order, ranked


def bands(values: Floats) -> tuple[NDArray[np.int16], int]:
    """Each value's band, from the highest values down, and the number of bands. Equal values share one."""
    count = min(2 + len(values) // 8, _MOST_BANDS)
    sample = np.sort(values[:: 1 + len(values) // _MOST_BANDS]).clip(-_HUGE, _HUGE)
    low, high = sample[len(sample) // 1000], sample[-1 - len(sample) // 1000]
    band = np.empty(len(values), np.int16)
    for start in range(0, len(values), BLOCK):
        depth = high - values[start : start + BLOCK].clip(low, high)
        band[start : start + BLOCK] = depth * ((count - 1) / max(high - low, 1 / _HUGE))
    return band, count


def mixed(values: Floats, band: NDArray[np.int16], count: int) -> NDArray[np.bool_]:
    """Which bands hold more than one value."""
    example, found = np.zeros(count), np.zeros(count, bool)
    example[band] = values
    found[band[values != example.take(band)]] = True
    return found
