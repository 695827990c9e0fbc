"""Reading and writing networks and labels."""

from sbmkit._notes import DataWarning
from sbmkit.files.labels import read_labels
from sbmkit.files.reading import read_graph
from sbmkit.files.truth import resolve_truth
from sbmkit.files.writing import save_labels

__all__ = ["DataWarning", "read_graph", "read_labels", "resolve_truth", "save_labels"]
