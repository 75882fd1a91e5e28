"""Runs on several workers and machines."""
