"""AssessedTrial results as tables and files."""
