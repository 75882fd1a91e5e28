"""Typed data, validated once where it enters."""
