"""Features, each a scikit-learn transformer."""
