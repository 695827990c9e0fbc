"""Fits of layers and of snapshots in time. Each of those graphs is a slice of a stack."""
