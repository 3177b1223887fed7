"""Catastrophe severity: features, learners, validation, explanation, and scores in premium."""
