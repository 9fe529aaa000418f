"""The first thing that a build imports. The stand-in builds nothing, but it can refuse to."""

from .server_args import PARSED

if PARSED and PARSED[-1].ep_size == 3:
    raise ValueError("ep_size 3 does not divide the experts")
raise ImportError("the stand-in has no models")
