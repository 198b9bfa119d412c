"""Speed beside peers, and scores on real data. Run ``python -m benchmarks --help``."""
