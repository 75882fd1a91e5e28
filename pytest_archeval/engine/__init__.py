"""Projects, runs and their trials, without pytest."""
