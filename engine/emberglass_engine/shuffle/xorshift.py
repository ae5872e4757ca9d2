"""The random numbers with which Spark starts a repartition, so that records land where they do there."""

import mmh3

_MASK = (1 << 64) - 1
_ARRAY_SEED = 0x3C074A61  # Scala's, for hashing an array with MurmurHash3


class XORShiftRandom:
    def __init__(self, seed: int) -> None:
        data = seed.to_bytes(8, "big", signed=True)
        low = mmh3.hash(data, _ARRAY_SEED, signed=False)
        self._state = mmh3.hash(data, low, signed=False) << 32 | low

    def next_int(self, bound: int) -> int:
        """Uniform below `bound`, drawn the way that java.util.Random does."""
        if bound.bit_count() == 1:
            return bound * self._next_31_bits() >> 31
        while (bits := self._next_31_bits()) - bits % bound + bound > 1 << 31:
            pass
        return bits % bound

    def _next_31_bits(self) -> int:
        state = self._state
        state ^= state << 21 & _MASK
        state ^= state >> 35
        state ^= state << 4 & _MASK
        self._state = state
        return state & (1 << 31) - 1
