"""The `snippetizer` command."""
