from typing import Any, final

import numpy as np
from numpy.typing import NDArray

type _Integers = NDArray[np.int64]

@final
class Tree:
    """Items, each with a key and a value, by their places. Item 0 is the document."""

    def children(self, places: _Integers, /) -> dict[str, tuple[_Integers, _Integers]]:
        """For each key, the places of the children that have it, and which parent each has."""

    def values(self, places: _Integers, numbers: bool, /) -> tuple[list[Any], _Integers]:
        """None, which stands for an empty value, and then each text once; and each item's index
        among those. With `numbers`, a plainly written number comes as an int or a float."""

    def offset(self, place: int, /) -> int: ...

def parse_gml(text: bytes, /) -> Tree: ...
def parse_xml(text: bytes, /) -> Tree: ...
