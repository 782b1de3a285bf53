"""The Python API: one module for each call. `orbseek.ops` has the calls for operators."""
