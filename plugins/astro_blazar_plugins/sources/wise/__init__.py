"""Infrared light curves from WISE and NEOWISE."""

BANDS = ("W1", "W2")
