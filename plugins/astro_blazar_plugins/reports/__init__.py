"""Report writers."""

from collections.abc import Iterable

from astro_blazar import ReportWriter, hookimpl, lazy

_WRITERS = (
    ("ecsv", (".ecsv",), "tables:write_ecsv", "Table with units, scores and provenance"),
    ("csv", (".csv",), "tables:write_csv", "Table for a spreadsheet"),
    ("json", (".json",), "tables:write_json", "Rows, scores and provenance for programs"),
    ("fits", (".fits", ".fit"), "tables:write_fits", "Binary table for TOPCAT"),
    ("votable", (".vot", ".xml", ".votable"), "tables:write_votable", "VOTable for TOPCAT"),
    ("markdown", (".md",), "documents:write_markdown", "Summary and table to paste in a message"),
    ("latex", (".tex",), "documents:write_latex", "Table to input into a paper"),
    (
        "html",
        (".html", ".htm"),
        "documents:write_html",
        "One page with a sortable table and figures",
    ),
    ("pdf", (".pdf",), "figures:write_pdf", "Every figure, one a page"),
    ("png", (".png",), "figures:write_png", "The main figure"),
)


@hookimpl
def astro_blazar_report_writers() -> Iterable[ReportWriter]:
    """The built-in report writers."""
    for name, suffixes, target, summary in _WRITERS:
        write = lazy(f"{__name__}.{target}")
        yield ReportWriter(name=name, summary=summary, suffixes=suffixes, write=write)
