"""An experiment's summaries as rows, for a terminal or for JSON."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import xarray

_COLUMNS = {"rnmi_mean": "rNMI", "overlap_mean": "overlap", "p_correlated": "Pr(rNMI > 0)"}


def summary_rows(data: xarray.Dataset) -> list[dict[str, Any]]:
    """For each point, its parameters and every variable that has one value there."""
    summaries = data.drop_dims(["instance", "block", "other_block"], errors="ignore")
    if not (dims := data["valid"].dims):
        return [{str(name): value.values.item() for name, value in summaries.variables.items()}]
    return summaries.to_dataframe(dim_order=dims).reset_index().to_dict("records")


def summary_table(data: xarray.Dataset) -> str:
    """Means with their standard errors, beside η and the Kesten-Stigum ratio."""
    dims = [str(dim) for dim in data["valid"].dims]
    lines = [[*dims, *_COLUMNS.values(), "eta", "KS ratio"]]
    for row in summary_rows(data):
        cells = [f"{row[dim]:.10g}" for dim in dims]
        if row["valid"]:
            cells += [
                f"{row[name]:.4f} ± {row[name.removesuffix('_mean') + '_sem']:.4f}"
                for name in _COLUMNS
            ]
            cells += [f"{row['eta']:.4f}", "" if row.get("directed") else f"{row['snr']:.3f}"]
        else:
            cells += ["no such model", *[""] * (len(_COLUMNS) + 1)]
        lines.append(cells)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(map(str.rjust, line, widths, strict=False)).rstrip() for line in lines
    )
