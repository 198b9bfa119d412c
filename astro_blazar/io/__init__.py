"""Getting light curves in: from files, services and catalogs."""

from astro_blazar.io.cadences import cadence_days, cadence_name
from astro_blazar.io.download import Reply, fetch, service_url
from astro_blazar.io.inspection import Inspection, inspect
from astro_blazar.io.labels import join_labels
from astro_blazar.io.limits import MAX_FILE_BYTES, as_utf8, decode_text, read_bytes
from astro_blazar.io.loading import load, load_each, position_names, target_label
from astro_blazar.io.namesakes import SAME_SOURCE_DEG, SAME_STAR_DEG, degrees_from
from astro_blazar.io.reading import CurvesLike, as_collection, read
from astro_blazar.io.resolver import describe_sources, dr2_name, resolve, sky_position

__all__ = [
    "MAX_FILE_BYTES",
    "SAME_SOURCE_DEG",
    "SAME_STAR_DEG",
    "CurvesLike",
    "Inspection",
    "Reply",
    "as_collection",
    "as_utf8",
    "cadence_days",
    "cadence_name",
    "decode_text",
    "degrees_from",
    "describe_sources",
    "dr2_name",
    "fetch",
    "inspect",
    "join_labels",
    "load",
    "load_each",
    "position_names",
    "read",
    "read_bytes",
    "resolve",
    "service_url",
    "sky_position",
    "target_label",
]
