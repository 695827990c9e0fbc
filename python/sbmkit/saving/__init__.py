"""A whole result in a NetCDF file, and back. `schema.py` says what is kept, and under what name."""
