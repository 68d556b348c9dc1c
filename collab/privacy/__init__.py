"""Privacy by default: masking, consent, adverse events and withdrawal."""
