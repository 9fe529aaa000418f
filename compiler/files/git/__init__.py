"""A project's files as git has them."""
