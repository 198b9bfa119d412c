"""Faisst et al. 2019: finding variable AGN with a self-organising map."""
