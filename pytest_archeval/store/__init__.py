"""Run directories, and what is kept in them: results, events, the history and trajectories."""
