"""Reading and writing networks and labels."""

from sbmkit._notes import DataWarning
from sbmkit._text import printable
from sbmkit.files.labels import read_labels, resolve_truth, save_labels
from sbmkit.files.reading import read_graph

__all__ = ["DataWarning", "printable", "read_graph", "read_labels", "resolve_truth", "save_labels"]
