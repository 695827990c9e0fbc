"""The two ensembles of Figures 1 and 2.

The paper gives their block sizes but not their matrices. These are our own, chosen to land near
its values: L about 0.2 for the first, and η about 0.98 for the second.
"""

from typing import Annotated

import numpy as np
import typer

from sbmkit.model import SBM

DrawsOption = Annotated[int, typer.Option(help="Values of L in each histogram.")]
OWN_MATRICES = "The paper gives no numbers for its matrices; these are our own, of the same kind."

_SIZES = [50, 50, 50, 100, 200, 200]
_PATTERN = np.array(
    [
        [0.62, 0.30, 0.02, 0.01, 0.10, 0.01],
        [0.30, 0.55, 0.02, 0.20, 0.01, 0.01],
        [0.02, 0.02, 0.05, 0.60, 0.01, 0.08],
        [0.01, 0.20, 0.60, 0.10, 0.01, 0.02],
        [0.10, 0.01, 0.01, 0.01, 0.68, 0.01],
        [0.01, 0.01, 0.08, 0.02, 0.01, 0.58],
    ]
)

ENSEMBLES = {
    "non-uniform": SBM(_SIZES, _PATTERN),
    "nearly uniform": SBM(_SIZES, 0.153 + 0.0131 * _PATTERN),
}
