"""A run's trials and figures as tables, pages and files."""
