"""`archeval generate` and `archeval evidence`: what a challenge's own scripts write, and the rest of an instance."""
