"""Which policy serves each task, and which are suspended."""
