"""FITS tables, with damage reported as an input error."""

import io
import warnings

from astropy.io import fits
from astropy.table import Table

from astro_blazar import InputError


def fits_tables(data: bytes) -> dict[str, Table]:
    """Every table of a FITS file, under its name in capitals or else its position."""
    if not data.startswith(b"SIMPLE"):
        raise InputError("is not a FITS file")
    try:
        # Astropy warns about the missions' unit strings, which the readers do not rely on.
        with warnings.catch_warnings(action="ignore"), fits.open(io.BytesIO(data)) as hdus:
            tables = {
                hdu.name.upper() or str(position): _table(hdu)
                for position, hdu in enumerate(hdus)
                if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)
            }
    except (AssertionError, KeyError, OSError, TypeError, ValueError, fits.VerifyError) as error:
        raise InputError(f"is a damaged or incomplete FITS file ({error})") from error
    if not tables:
        raise InputError("is a FITS file that holds no table")
    return tables


def _table(hdu: fits.BinTableHDU) -> Table:
    table = Table.read(hdu, unit_parse_strict="silent", mask_invalid=False)
    table.meta.pop("comments", None)
    return table
