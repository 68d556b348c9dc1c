"""Rules about clinical text that need no learned model, and so no torch."""
