"""Deleting the pinned keys that only repeat what a row gives."""
