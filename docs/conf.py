from importlib.metadata import version as installed_version

from sphinx_astropy.conf.v1 import *  # noqa: F403
from sphinx_astropy.conf.v1 import extensions

project = "astro_blazar"
copyright = "The astro_blazar developers"
version = release = installed_version("astro_blazar")

extensions = [*extensions, "sphinxarg.ext"]
exclude_patterns = ["_build"]
# No inventories are fetched, so that the manual builds offline.
intersphinx_mapping = {}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_xref_param_type = False
html_theme = "alabaster"
html_theme_options = {"page_width": "1100px", "body_max_width": "none"}
html_sidebars = {"**": ["about.html", "navigation.html", "searchbox.html"]}
html_favicon = None
