"""Chiaro et al. 2016: classifying blazars by their flaring patterns."""
