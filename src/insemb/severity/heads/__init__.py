"""What a model predicts: an amount, an ordered class, or a score against premium."""
