"""Whole builds from one file of settings, here or on a cluster, and packs that carry the result."""
