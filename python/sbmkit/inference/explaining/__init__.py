"""What the nodes' attributes say of the blocks."""

from sbmkit.inference.explaining.frames import marks, table

__all__ = ["marks", "table"]
