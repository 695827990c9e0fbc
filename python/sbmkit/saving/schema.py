"""What a saved fit may hold: the closed list of records, and their fields.

The names of records and fields here are the format's, and never change. When an attribute is
renamed in the code, its field keeps its name and says which attribute it is.

- A new field takes one line here. Older files give it the `default` stated here, or else its
  class's, which must be right for the fits in them.
- A new frozen dataclass takes one line too. Its fields may hold records, arrays, numbers and texts,
  and tuples, lists and dicts of these.
- A change in the meaning or layout of what files hold takes a step in `MIGRATIONS`.
"""

from collections.abc import Callable
from dataclasses import MISSING
from typing import Any, NamedTuple

from sbmkit.attributes import Categories, Numbers, Words
from sbmkit.inference.fitting.attributes.contributions import Contributions
from sbmkit.inference.fitting.attributes.sources import Source
from sbmkit.inference.fitting.mixing import Mixing
from sbmkit.inference.fitting.posterior import BlockCountPosterior, Posterior
from sbmkit.inference.fitting.problem import Problem, Score
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.fitting.runs import Agreement
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.inference.fitting.stack.result import SliceResult
from sbmkit.inference.fitting.tree import Tree
from sbmkit.inference.fitting.verdict import Evidence
from sbmkit.inference.known_model.beliefs import BeliefInference
from sbmkit.inference.known_model.result import Inference
from sbmkit.inference.result import Beliefs
from sbmkit.model import SBM
from sbmkit.saving.arrays import ArrayReader, Json

MIGRATIONS: list[Callable[[Json, ArrayReader], Json]] = []
"""The first turns the record of a version 1 file into one of version 2, and so on."""
FORMAT_VERSION = 1 + len(MIGRATIONS)


class Field(NamedTuple):
    name: str
    attribute: str | None = None
    """Where it differs from the name."""
    default: Any = MISSING
    is_column: bool = False
    """Whether it holds users' values, of which there may be millions."""


class Rebuilt(NamedTuple):
    """An attribute that is not saved."""

    attribute: str
    rebuild: Callable[[Any], Any]
    """From the fields that were read, and from `network`, `sites` and `threads`."""


class Record:
    def __init__(self, python_type: type, *fields: str | Field | Rebuilt) -> None:
        self.python_type = python_type
        self.rebuilt = [each for each in fields if isinstance(each, Rebuilt)]
        saved = [each for each in fields if not isinstance(each, Rebuilt)]
        named = [Field(each) if isinstance(each, str) else each for each in saved]
        self.fields = {each.attribute or each.name: each for each in named}
        """By attribute."""


_GRAPH = Rebuilt("graph", lambda read: read.sites.graph if read.sites else read.network)
_RESULT = "method", "seed", "beliefs"
_FIT = (
    _GRAPH,
    *_RESULT,
    "mode",
    "log_joint",
    "scores",
    "evidence",
    "agreement",
    "block_count_posterior",
    "converged",
    "mixing",
    Field("tree", "_tree"),
    Field("posterior", "_posterior"),
    Field("samples", "_kept"),
    Field("learnt_probabilities", "_means"),
    Field("hazard", "_hazard"),
    Field("source", "_source"),
    Field("propagated", "_propagated"),
    Field("choices", "_choices"),
    Field("start", "_start"),
    Field("resolution", "_resolution"),
    Field("contributions", "_contributions"),
)
_PROBLEM = (
    _GRAPH,
    Rebuilt("threads", lambda read: read.threads),
    "score",
    "seed",
    "held",
    "weight_model",
    "nested",
    "on_sides",
    "given_blocks",
    "attributes",
    "sources",
)
_INFERENCE = (
    _GRAPH,
    *_RESULT,
    "model",
    "prior",
    "converged",
    "sweeps",
    "chains",
    "agreeing_chains",
    "r_hat",
    "effective_samples",
    "log_posterior",
    "trace",
    "history",
)

RECORDS = {
    "fit": Record(Fit, *_FIT),
    "layered fit": Record(LayeredFit, *_FIT),
    "dynamic fit": Record(DynamicFit, *_FIT),
    "slice": Record(
        SliceResult,
        Rebuilt("graph", lambda read: read.network[read.key]),
        *_RESULT,
        Field("fit", "_fit"),
        Field("key", "_key"),
    ),
    "inference": Record(Inference, *_INFERENCE),
    "belief inference": Record(
        BeliefInference, *_INFERENCE, "change", "log_evidence", "proportions"
    ),
    "model": Record(SBM, "sizes", "probabilities", "directed"),
    "problem": Record(Problem, *_PROBLEM),
    "stack problem": Record(StackProblem, *_PROBLEM, Rebuilt("sites", lambda read: read.sites)),
    "score": Record(Score, "kind", "alpha", "beta1", "beta2"),
    "posterior": Record(
        Posterior,
        "problem",
        "starts",
        "pivot",
        "span",
        "independent",
        "with_empty_blocks",
        "cuts",
        "apart",
        "numbers",
    ),
    "beliefs": Record(
        Beliefs, "n_blocks", "probabilities", "blocks", "leftover", "chosen", "sides"
    ),
    "tree": Record(Tree, "ranks", "counts", "row"),
    "evidence": Record(
        Evidence, "basis", "n_blocks", "log_odds", "given_degrees", "p_value", "n_copies"
    ),
    "agreement": Record(Agreement, "runs", "share", "fewest_blocks", "most_blocks"),
    "block counts": Record(BlockCountPosterior, "total", "occupied", "converged"),
    "mixing": Record(Mixing, "r_hat", "r_hat_of_count", "chains", "sweeps", "independent"),
    "attribute source": Record(Source, "family", "variables", "side", "worth"),
    "contributions": Record(Contributions, "log_odds", "of_edges", "of_attributes"),
    "categories": Record(Categories, "name", "codes", Field("values", is_column=True)),
    "numbers": Record(Numbers, "name", "values"),
    "words": Record(Words, "name", "starts", "words", Field("vocabulary", is_column=True)),
}
