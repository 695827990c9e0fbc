"""Colours for blocks and for attributes, as RGBA rows. Pictures and reports share them."""

from collections.abc import Sequence

import numpy as np

from sbmkit._arguments import Floats, Integers

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#000000"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, YELLOW, BLACK)
GREY, UNKNOWN = "#777777", "#C4C4C4"
CATEGORIES = (
    *PALETTE[:7],
    *("#332288", "#999933", "#882255", "#44DDCC", "#8C510A", "#AA66FF", "#99DD55", "#FFB0A0"),
)

GOLDEN = (np.sqrt(5) - 1) / 2
# Degrees in Oklch. The first five hues stay apart in every shade; more go round the wheel.
_FEW_HUES = (250, 65, 165, 345, 295)
_WHEEL = (250, 340)
_WIDEST_DRIFT = 34
_LIGHTNESS = (0.5, 0.84)
_CHROMA = 0.15
# From Oklab to the cube roots of the cone responses, and from the responses to linear sRGB.
_TO_CONES = np.array([[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]])
_TO_RGB = np.array(
    [[4.07674, -3.30771, 0.23097], [-1.26844, 2.60976, -0.34132], [-0.00420, -0.70342, 1.70761]]
)


def block_colours(n_blocks: int) -> Floats:
    """For blocks without levels. No two are the same, and only neighbours are alike."""
    if n_blocks < len(PALETTE):
        return from_hex(PALETTE[:n_blocks])
    return _from_oklch(0.58 + 0.11 * (np.arange(n_blocks) % 3), _wheel(n_blocks))


def level_colours(groupings: Sequence[Integers]) -> list[Floats]:
    """For each level, given the group of each block in it: hue by top group, shade within that."""
    top = groupings[-1]
    n_top = int(top[-1]) + 1
    if len(groupings) == 1:
        return [block_colours(n_top)]
    hues, drift = _distant_hues(np.bincount(top)), min(_WIDEST_DRIFT, 0.5 * _WHEEL[1] / n_top)
    colours = []
    for groups in groupings:
        tops = top[np.unique(groups, return_index=True)[1]]
        firsts, siblings = np.searchsorted(tops, tops), np.bincount(tops)[tops]
        ranks = np.arange(len(tops)) - firsts
        # Shades are dealt out of order, so that neighbours differ.
        shades = np.argsort(np.lexsort((ranks * GOLDEN % 1, tops))) - firsts
        lightness = np.interp((shades + 0.5) / siblings, (0, 1), _LIGHTNESS)
        colours.append(
            _from_oklch(lightness, hues[tops] + drift * ((ranks + 0.5) / siblings - 0.5))
        )
    return colours


def ordered_colours(count: int) -> Floats:
    """From dark blue to pale yellow, for classes of a number."""
    return _from_oklch(np.linspace(0.38, 0.88, count), np.linspace(290, 100, count))


def greys(count: int) -> Floats:
    """For blocks in a picture whose colours mean something else."""
    return np.resize(from_hex(["#D2D2D2", "#E8E8E8"]), (count, 4))


def paler(colours: Floats, strength: float | Floats) -> Floats:
    return 1 - (1 - colours) * strength


def ink_on(colour: Sequence[float] | Floats) -> str:
    return "white" if np.dot(colour[:3], (0.3, 0.59, 0.11)) < 0.56 else "black"


def from_hex(codes: Sequence[str]) -> Floats:
    return np.array([list(bytes.fromhex(f"{code[1:]}FF")) for code in codes]).reshape(-1, 4) / 255


def to_hex(colours: Floats) -> list[str]:
    return [f"#{row.tobytes().hex()}" for row in np.round(255 * colours[:, :3]).astype(np.uint8)]


def _wheel(count: int) -> Floats:
    return _WHEEL[0] + np.linspace(0, _WHEEL[1], count, endpoint=False)


def _distant_hues(sizes: Integers) -> Floats:
    """The larger two groups are, the further apart are their hues."""
    if len(sizes) <= len(_FEW_HUES):
        return np.array(_FEW_HUES[: len(sizes)], dtype=np.float64)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return _wheel(len(sizes))[np.argsort(np.argsort(ranks * GOLDEN % 1))]


def _from_oklch(lightness: Floats, hues: Floats) -> Floats:
    """Colours that a screen cannot show lose chroma, and keep their hue."""
    tints = _CHROMA * np.exp(1j * np.radians(hues))
    for _ in range(20):
        cones = np.column_stack([lightness, tints.real, tints.imag]) @ _TO_CONES.T
        linear = cones**3 @ _TO_RGB.T
        tints = np.where(((linear < 0) | (linear > 1)).any(axis=1), 0.94 * tints, tints)
    linear = np.clip(linear, 0, 1)
    encoded = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return np.column_stack([np.clip(encoded, 0, 1), np.ones(len(hues))])
