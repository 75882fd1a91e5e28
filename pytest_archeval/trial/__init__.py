"""One trial: its life, its workspace and its connector."""
