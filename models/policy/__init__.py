"""The dynamic-treatment-regime policy: search, verification and training."""
