"""The explorer: a local page, and the JSON API under it."""
