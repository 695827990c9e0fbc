"""What `sbmkit limit` prints: the simulation first, and the theory's bounds after it."""

from typing import TYPE_CHECKING

from sbmkit._text import counted, titled_sections

if TYPE_CHECKING:
    from sbmkit.experiments.power import Power
    from sbmkit.experiments.study import Study
    from sbmkit.theory import Assessment
    from sbmkit.theory.stack_report import StackAssessment

# The least share of graphs for each answer. 0.8 is the usual demand on a study's power.
_ANSWERS = {"Yes": 0.8, "Not reliably": 0.2, "No": 0}
_HELD = {"probabilities": "the same probabilities", "density": "the same density and contrast"}
_HELD["degree"] = "the same mean degree"
_BEYOND_DEGREES = (
    "The blocks differ in mean degree, and fit reports only what degrees do not explain."
)
_COUNT_DEGREES = " With --no-degree-corrected, those differences count too."


def answer(found: Power) -> str:
    return next(word for word, least in _ANSWERS.items() if found.detection_rate >= least)


def describe(
    bounds: Assessment | StackAssessment,
    found: Power | None,
    studies: list[Study],
    goals: dict[str, float | None],
    hold: str,
    degree_corrected: bool | None,
) -> str:
    from sbmkit.theory import Assessment

    sections = {"Model": bounds.model_lines()}
    if found is not None:
        first, *rest = found.lines()
        hint = [_BEYOND_DEGREES + _COUNT_DEGREES * isinstance(bounds, Assessment)]
        discounts_degrees = degree_corrected is not False and not bounds.equal_degrees
        sections["Can the blocks be detected at this size?"] = [
            f"{answer(found)}: {first}",
            *rest,
            *hint * discounts_degrees,
            f"These are simulations with seed {found.seed}; ± is one standard error.",
        ]
    elif bounds.verdict == "flat":
        sections["Can the blocks be detected?"] = bounds.verdict_lines()
    else:
        sections["Can the blocks be detected in a large graph?"] = [
            *bounds.verdict_lines(),
            "This is the large-graph answer: no graphs were simulated. --instances 20 does that.",
        ]
    wanted = " and ".join(f"{name} {goal:g}" for name, goal in goals.items() if goal is not None)
    for study in studies:
        sections[f"For {wanted}, {_what_is_held(study, hold)}"] = _study_lines(study)
    if not studies:
        sections["To size a study"] = ["Add --power 0.8 or --accuracy 0.9."]
    return titled_sections(sections | bounds.bound_sections())


def _what_is_held(study: Study, hold: str) -> str:
    if study.quantity == "n_nodes":
        return f"with {_HELD[hold]}"
    if study.quantity == "mean_degree":
        return "with the same nodes and shares of edges"
    if study.quantity in ("layers", "steps"):
        return f"with more or fewer such {study.quantity}"
    return "at this size and density"


def _study_lines(study: Study) -> list[str]:
    from sbmkit.stack_models import graph_models
    from sbmkit.theory.assessment import share_within

    if study.quantity == "n_nodes":
        design = f"{study.model.n_nodes:,} nodes, of mean degree {study.model.mean_degree:.4g}"
    elif study.quantity == "mean_degree":
        design = f"a mean degree of {study.value:.4g}"
    elif study.quantity in ("layers", "steps"):
        design = counted(int(study.value), study.quantity.removesuffix("s"))
    elif study.quantity == "contrast":
        (model,) = graph_models(study.model)
        design = f"a contrast of {study.value:.4g} ({share_within(model):.1%} within blocks)"
    else:
        design = f"{study.value:.4g} times each gap between P and the density"
    first, *rest = study.power.lines()
    verdict = (
        f"It takes {design}." if study.reached else f"Not reached at {design}, the most tried."
    )
    return [verdict, f"On fresh graphs, {first}", *rest]
