"""Blocks for nodes that a fit has not seen."""

from sbmkit.inference.fitting.placing.new_blocks import table

__all__ = ["table"]
