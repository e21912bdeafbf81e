"""Small helpers that know nothing of models: text, progress bars, statistics and the version."""
