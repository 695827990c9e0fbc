"""What the theory says about a model of layers or snapshots, as numbers and in plain words."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from sbmkit._text import counted, shortened, titled_sections
from sbmkit.stack_models import LayeredSBM
from sbmkit.theory.report import CAUTION, nodes_in_blocks, rounded_up, verdict_in_words

_LAYERS_SHOWN = 8


@dataclass(frozen=True)
class StackAssessment:
    """Printing it gives plain words. The verdicts are those of `Assessment`.

    A number of graphs counts steps, or layers, which are taken in turn and again after the last.
    It is None where no number is enough.
    """

    verdict: str
    n_nodes: int
    sizes: list[int]
    n_graphs: int
    mean_degree: float  # in all layers together, or at one step
    equal_degrees: bool
    snr: float
    snr_centred: float
    snr_alone: list[float]  # of each layer, or of one step
    target_snr: float
    graphs_to_reach_threshold: int | None
    smallest_degree: float | None  # at which a large graph reaches target_snr
    # For snapshots only.
    persistence: float | None = None
    snr_endless: float | None = None  # the limit of many steps
    # For layers only.
    layers: list[str] | None = None
    snr_flattened: float | None = None  # of the pairs that any layer joins; None if directed
    mean_llr: float | None = None
    llr_std: float | None = None
    eta: float | None = None
    target_eta: float | None = None
    graphs_to_reach_eta: int | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def model_lines(self) -> list[str]:
        nodes, degree = nodes_in_blocks(self.sizes), f"mean degree {self.mean_degree:.4g}"
        if self.layers is not None:
            return [f"{nodes}; {counted(self.n_graphs, 'layer')}, of {degree} in all."]
        return [
            f"{nodes}; {counted(self.n_graphs, 'step')}, each of {degree}.",
            f"From step to step a node keeps its block with probability {self.persistence:g}, or "
            "else draws it anew.",
        ]

    def verdict_lines(self) -> list[str]:
        lines = verdict_in_words(self.verdict, self.snr_centred)
        if self.layers is None and self.verdict != "flat":
            lines.append("For snapshots, this is what the cavity method predicts.")
        return lines

    def bound_sections(self) -> dict[str, list[str]]:
        if self.verdict == "flat":
            return {}
        return CAUTION | {
            "Necessary, never sufficient: the graphs must favour their own blocks (L > 0)": (
                self._necessary()
            ),
            "Sufficient only in large graphs: a Kesten-Stigum ratio above 1": self._sufficient(),
            "Where those bounds lie": self._needs(),
        }

    def __str__(self) -> str:
        sections = {"Model": self.model_lines()}
        sections["Can the blocks be detected in a large graph?"] = self.verdict_lines()
        return titled_sections(sections | self.bound_sections())

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def _necessary(self) -> list[str]:
        if self.eta is None:
            return ["L and eta are for one partition, so they do not apply where nodes move."]
        return [
            f"eta = {self.eta:.4f} is the share of draws that do. L, the sum over the layers, has "
            f"mean {self.mean_llr:.4g} and standard deviation {self.llr_std:.4g}."
        ]

    def _sufficient(self) -> list[str]:
        lines = [f"The ratio is {self.snr:.4g}."]
        if self.layers is None:
            lines.append(f"One step alone has {self.snr_alone[0]:.4g}.")
        elif len(set(self.snr_alone)) == 1:
            lines.append(f"Each layer alone has {self.snr_alone[0]:.4g}.")
        else:
            each = zip(self.layers[:_LAYERS_SHOWN], self.snr_alone, strict=False)
            shown = [f"{shortened(name)}: {ratio:.4g}" for name, ratio in each]
            shown += ["..."] * (self.n_graphs > _LAYERS_SHOWN)
            lines.append(f"Each layer alone has its own ({', '.join(shown)}).")
        if self.snr_flattened is not None:
            lines.append(f"Flattened into one graph, they have {self.snr_flattened:.4g}.")
        if self.snr_endless is not None and math.isfinite(self.snr_endless):
            lines.append(f"Nodes move, so no number of steps gives over {self.snr_endless:.4g}.")
        if not self.equal_degrees:
            lines.append(
                "The ratio is not a threshold here, since the blocks differ in mean degree. With "
                f"those differences counted, it is {self.snr_centred:.4g}."
            )
        return lines

    def _needs(self) -> list[str]:
        ratio = f"ratio {self.target_snr:g}"
        lines = [f"For {ratio}: {self._graphs(self.graphs_to_reach_threshold)}."]
        if self.eta is not None:
            lines.insert(0, f"For eta {self.target_eta}: {self._graphs(self.graphs_to_reach_eta)}.")
        if self.smallest_degree is not None:
            where = "at each step" if self.layers is None else "in all layers together"
            lines.append(
                f"For {ratio} in a large graph, with the same shares of edges: a mean degree of "
                f"{rounded_up(self.smallest_degree)} {where}."
            )
        return lines

    def _graphs(self, count: int | None) -> str:
        if self.layers is None:
            return "no number of steps is enough" if count is None else counted(count, "step")
        if count is None:
            return f"{LayeredSBM._most_graphs:,} such layers are too few"
        if len(set(self.snr_alone)) == 1:
            return counted(count, "layer")
        if count > self.n_graphs:
            return f"{count:,} layers, taking these in turn"
        return "the first layer" if count == 1 else f"the first {count:,} layers"
