"""Finding identifiers in text: patterns, a lexicon, and an entity model for what those leave."""
