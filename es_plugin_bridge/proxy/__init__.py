"""`snippetizer serve`: an HTTP proxy that adds snippets to searches and relays all else."""
