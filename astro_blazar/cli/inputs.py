"""Turning a command's positional arguments into light curves."""

import argparse
import re
from typing import Any

import astro_blazar as ab
from astro_blazar import registry

_READ_OPTIONS = ("format", "pattern", "columns", "time_format", "unit", "labels", "quantity")


def add_inputs(
    parser: argparse.ArgumentParser, *, service: str = "fermi-lcr", otherwise: str = ""
) -> None:
    """Positional files, folders, source names or a catalog, with the options for reading them."""
    parser.add_argument(
        "inputs",
        nargs="*" if otherwise else "+",
        metavar="INPUT",
        help="files, folders, source names or a catalog"
        + (f" (default: {otherwise})" if otherwise else ""),
    )
    parser.add_argument("--source", default=service, help=f"where names are sought ({service})")
    add_reading(parser)


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The options that `source_options` and `file_options` collect."""
    add = parser.add_argument_group("reading").add_argument
    add("--cadence", help="daily, 3day, weekly, monthly, or days")
    add("--band", help="keep one band")
    add("--quantity", help="keep photon_flux, energy_flux, flux_density or magnitude")
    add("--pattern", help="read only the files in a folder whose names match")
    add("--format", help="the source that reads the files, if it is not recognised")
    add("--columns", type=pairs, metavar="ROLE=NAME,...", help="as in time=t,flux=F,flux_err=dF")
    add("--time-format", help="mjd, jd, met, unix, year, dmy or mdy, if ambiguous")
    add("--unit", help="the flux unit, if the file gives none")
    add("--labels", metavar="FILE", help="a CSV table with a row for each source")
    add(
        "--option",
        type=pairs,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="any other option of the source, such as index_type=free",
    )


def read_inputs(arguments: argparse.Namespace, default: str = "") -> ab.LightCurveCollection:
    """The curves that `add_inputs` asked for."""
    files, catalogs, names = sort_inputs(arguments.inputs or [default])
    options = source_options(arguments)
    parts = [ab.read(files, **options, **file_options(arguments))] if files else []
    loaded = [ab.load(catalog, names or None, **options) for catalog in catalogs]
    if names and not catalogs:
        flux_type = {"flux_type": arguments.quantity.split("_")[0]} if arguments.quantity else {}
        loaded.append(ab.load(arguments.source, names, **options, **flux_type))
    if arguments.labels:
        from astro_blazar.io import join_labels

        loaded = [join_labels(part, arguments.labels) for part in loaded]
    parts += loaded
    return parts[0] if len(parts) == 1 else ab.LightCurveCollection.concatenate(parts)


def sort_inputs(words: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Tell paths, sources that load (catalogs and services) and source names apart."""
    from astro_blazar.io.reading import looks_like_path

    loaders = {name for name, record in registry.records(ab.Source).items() if record.load}
    files, catalogs, names = [], [], []
    for word in words:
        if looks_like_path(word):
            files.append(word)
        elif word.lower() in loaders or word in loaders:
            catalogs.append(word if word in loaders else word.lower())
        else:
            names.append(word)
    return files, catalogs, names


def source_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that were given and that both files and services take."""
    given = {name: getattr(arguments, name) for name in ("cadence", "band")}
    more = {key: value for each in arguments.option for key, value in each.items()}
    return {name: value for name, value in {**given, **more}.items() if value is not None}


def file_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that were given and that only files take."""
    return {name: value for name in _READ_OPTIONS if (value := getattr(arguments, name))}


def as_flags(message: str) -> str:
    """A message's Python options, such as ``time_format='dmy'``, as they are typed in a shell."""
    message = re.sub(r"\bcolumns=\{'(\w+)': ([^}]*)\}", r"--columns \1=\2", message)
    message = re.sub(r"(?<= )flux_type=", "--option flux_type=", message)
    flags = "|".join((*_READ_OPTIONS, "cadence", "lac"))
    return re.sub(rf"(?<= )({flags})=", lambda m: f"--{m[1].replace('_', '-')} ", message).rstrip()


def pairs(text: str) -> dict[str, Any]:
    """``KEY=VALUE,...``, with numbers and truth values converted."""
    parts = [pair.partition("=") for pair in re.split(r",(?=\w+=)", text)]
    if not all(key and equals for key, equals, _ in parts):
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return {key.strip(): _value(value.strip()) for key, _, value in parts}


def _value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return words.get(text.lower(), text)
