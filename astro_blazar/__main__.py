"""``python -m astro_blazar``."""

from astro_blazar.cli import main

raise SystemExit(main())
