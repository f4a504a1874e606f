"""The `default` preset: a pointer network that shortens one sentence, and the checker that judges its drafts."""
