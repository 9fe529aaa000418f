"""Stage 5: refuse what srtctl would refuse at load."""
