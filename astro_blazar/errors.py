"""Errors and warnings. Each message is one line that names the cause and, if known, the mend."""

from astropy.utils.exceptions import AstropyUserWarning

__all__ = [
    "AstroBlazarError",
    "AstroBlazarWarning",
    "DownloadError",
    "InputError",
    "MissingFileError",
    "ModelError",
    "PluginError",
    "UnknownNameError",
]


class AstroBlazarError(Exception):
    """Base of every error that the package raises on purpose."""


class InputError(AstroBlazarError, ValueError):
    """A file, table or option cannot be used as given."""


class MissingFileError(InputError, FileNotFoundError):
    """A file or folder does not exist."""


class UnknownNameError(InputError, KeyError):
    """No source or plugin record has this name."""

    # KeyError would print the message in quotes.
    __str__ = Exception.__str__


class DownloadError(AstroBlazarError, OSError):
    """A service gave no usable reply, and the cache holds none."""


class ModelError(AstroBlazarError, ValueError):
    """A model is not fitted, cannot be saved, or does not suit the curves."""


class PluginError(AstroBlazarError):
    """A plugin broke its contract."""


class AstroBlazarWarning(AstropyUserWarning):  # type: ignore[misc]
    """Part of the work was left out or done with older data."""
