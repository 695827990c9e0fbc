"""The figures of `sbmkit reproduce`, one public module each.

A module has a function `draw` that returns a Matplotlib Figure. Its docstring is the figure's
help, and its keyword parameters, annotated for Typer, are the figure's options. The command adds
`--output` and saves the result. A module is imported only when its figure is asked for.
"""
