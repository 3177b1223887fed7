"""News on the web: feeds, search services and the pages that they link to."""
