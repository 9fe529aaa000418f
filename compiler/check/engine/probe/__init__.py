"""The probe: a program that runs in the engine's own Python, and asks the engine what it makes of workers.

`../session.py` sends these files on standard input, so they import nothing else of infx, and keep to what
Python 3.10 has. torch and the engines are imported inside functions, as the order of those imports matters.
Start reading at `main.py`.
"""
