"""What the HTTP API needs beyond the use cases that it shares with the pages."""
