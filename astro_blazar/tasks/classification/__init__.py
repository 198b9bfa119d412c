"""Telling BL Lacs from FSRQs, and finding HSP candidates."""

from astro_blazar.tasks.classification.classifier import Classifier
from astro_blazar.tasks.classification.hsp import hsp_shortlist

__all__ = ["Classifier", "hsp_shortlist"]
