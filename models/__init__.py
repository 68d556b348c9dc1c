"""Learning and inference. Knows no database and no web page."""
