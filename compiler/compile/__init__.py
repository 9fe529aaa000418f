"""From files to jobs. `build.py` takes each point through the stages, which are the folders here."""
