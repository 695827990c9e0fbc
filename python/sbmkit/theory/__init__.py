"""Finite-size detectability of the stochastic block model.

Equation numbers are those of Young, Desrosiers, Hébert-Dufresne, Laurence and Dubé, Phys. Rev. E
95, 062304 (2017). The formulas take an SBM, or a Modular or BlockPairs that holds arrays of models.
L and η also hold for a LayeredSBM, and the Kesten-Stigum ratio for that and for a DynamicSBM.
"""

from sbmkit.model import contrast_range, inner_share
from sbmkit.theory.assessment import assess
from sbmkit.theory.design import (
    resized,
    smallest_contrast,
    smallest_degree,
    smallest_size,
    smallest_stretch,
    stretched,
)
from sbmkit.theory.distribution import eta, llr_cdf, one_detectable, sample_llr
from sbmkit.theory.level_sets import ellipsoid_axes, eta_level_set, llr_level_set
from sbmkit.theory.likelihood import llr, llr_std, mean_llr
from sbmkit.theory.modular import Modular, valid_region
from sbmkit.theory.noise import edits_to_threshold, noisy_llr, noisy_llr_slope, noisy_model, perturb
from sbmkit.theory.pairs import BlockPairs
from sbmkit.theory.report import Assessment
from sbmkit.theory.thresholds import (
    equal_degrees,
    kesten_stigum_contrast,
    random_matrix_contrast,
    snr,
    threshold_llr,
)

__all__ = [
    "Assessment",
    "BlockPairs",
    "Modular",
    "assess",
    "contrast_range",
    "edits_to_threshold",
    "ellipsoid_axes",
    "equal_degrees",
    "eta",
    "eta_level_set",
    "inner_share",
    "kesten_stigum_contrast",
    "llr",
    "llr_cdf",
    "llr_level_set",
    "llr_std",
    "mean_llr",
    "noisy_llr",
    "noisy_llr_slope",
    "noisy_model",
    "one_detectable",
    "perturb",
    "random_matrix_contrast",
    "resized",
    "sample_llr",
    "smallest_contrast",
    "smallest_degree",
    "smallest_size",
    "smallest_stretch",
    "snr",
    "stretched",
    "threshold_llr",
    "valid_region",
]
