"""Preflight rules over compiled points."""
