"""`eval`, `compare`, `reading` and `benchmark`. `--help` imports them all, so each imports its work when it runs."""
