"""The part of the stand-in that the probe calls."""
