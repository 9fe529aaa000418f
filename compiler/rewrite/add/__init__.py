"""Taking whole recipes into a project, as rows of its masters."""
