"""The jobs. They own what keeps a score honest: windows, splits, thresholds and baselines."""
