"""Reading what an engine declares of its models and kernels. `flags/declared.py` has the result."""
