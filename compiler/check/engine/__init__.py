"""`check --engine`: asking the engine itself what it makes of each worker. Start reading at `ask.py`."""
