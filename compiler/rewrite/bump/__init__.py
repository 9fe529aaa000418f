"""`infx bump`: moving jobs to another image, and renaming the flags and variables that it renamed."""
