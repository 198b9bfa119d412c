"""All that a plugin declares: the hooks, and the records that they yield."""

from astro_blazar.hooks.records import FeatureSet, Model, Record, ReportWriter, Source, lazy
from astro_blazar.hooks.specs import hookimpl

__all__ = ["FeatureSet", "Model", "Record", "ReportWriter", "Source", "hookimpl", "lazy"]
