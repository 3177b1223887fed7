"""Learners, and the vote among them."""
