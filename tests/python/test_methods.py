"""The methods paragraph says what was really done."""

import re

import numpy as np
import pytest

import sbmkit as sk
from sbmkit.report.methods import methods

MODEL = sk.SBM.planted([30, 30], p_in=0.5, p_out=0.05)
EDGES = MODEL.sample(seed=1).edges


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ({}, ["degree-corrected microcanonical", "same number of neighbours"], ["Dirichlet"]),
        ({"nested": False}, ["conditioned on a simple graph"], ["nested"]),
        (
            {"alpha": 2, "beta2": 3},
            ["Dirichlet(2)", "Beta(0.5, 3)", "same number of edges"],
            ["microcanonical"],
        ),
        ({"method": "spectral"}, ["spectral clustering"], ["certainty"]),
        ({"method": "bp"}, ["as belief propagation estimates it"], ["chain"]),
        ({"method": "allocation", "sweeps": 20}, ["McDaid"], []),
        ({"n_blocks": range(2, 5)}, ["set the number of blocks to 2 to 4"], []),
        ({"fixed": {0: "a", 1: "a", 59: "b"}}, ["held 3 nodes in 2 given groups"], []),
        ({"init": MODEL.labels}, ["started from given labels"], []),
    ],
)
def test_the_model_and_the_users_choices_are_named(options, said, unsaid):
    paragraph, references = methods(sk.fit(sk.Graph(EDGES), seed=1, **options))
    assert [text for text in said if text not in paragraph] == []
    assert [text for text in unsaid if text in paragraph] == []
    assert len(references) == len(set(re.findall(r", (\d{4})[);]", paragraph)))


@pytest.mark.parametrize(
    ("weight_model", "scale"),
    [("ranks", "normal score of each weight's rank"), ("lognormal", "Each weight is a product")],
)
def test_the_summary_and_the_paragraph_tell_one_story(weight_model, scale):
    edges = np.vstack([EDGES, EDGES[:2], [[3, 3]]])
    weights = np.random.default_rng(1).lognormal(size=len(edges))
    result = sk.fit(sk.Graph(edges, weights=weights), weight_model=weight_model, seed=1)
    summary, paragraph = " ".join(result.summary().split()), methods(result)[0]
    assert len(result.graph.notes) == 2
    for text in scale, "only the nodes' strengths", result._account.certainty, *result.graph.notes:
        assert text.lower() in summary.lower()
        assert text in paragraph
