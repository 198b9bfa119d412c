"""A result's figures as files."""

from pathlib import Path

from astro_blazar import InputError, Result


def write_pdf(result: Result, path: Path) -> None:
    """Every figure, one a page."""
    from matplotlib.backends.backend_pdf import PdfPages

    _require_plots(result)
    with PdfPages(path, metadata={"Title": result.title}) as pages:
        for _, figure in result.figures():
            pages.savefig(figure, dpi=200)


def write_png(result: Result, path: Path) -> None:
    """The first figure."""
    _require_plots(result)
    next(result.figures())[1].savefig(path, format="png", dpi=200)


def _require_plots(result: Result) -> None:
    if not result.plots:
        raise InputError(f"{result.title!r} has no figures; write it as a table instead")
