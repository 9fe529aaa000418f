"""`infx lsp`: the language server. It has no rule or merge of its own: its answers are a project's."""
