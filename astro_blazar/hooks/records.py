"""The records that plugins yield."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from numpy.typing import ArrayLike, NDArray

from astro_blazar.lightcurves import LightCurveCollection


@dataclass(frozen=True)
class lazy:
    """A function or class, named as ``"package.module:name"``, imported when first called.

    It keeps the listing of plugins quick, whatever their implementations import.

    Parameters
    ----------
    target : str

    Examples
    --------
    >>> lazy("math:sqrt")(9)
    3.0
    """

    target: str

    def resolve(self) -> Callable[..., Any]:
        """Import the target."""
        function: Callable[..., Any] = pkgutil.resolve_name(self.target)
        return function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.resolve()(*args, **kwargs)


@dataclass(frozen=True, kw_only=True)
class Record:
    """What every record has."""

    kind: ClassVar[str]

    name: str
    """What users type. Unique within its kind."""
    summary: str
    """One line for the listing."""
    reference: str = ""
    """What to cite. It appears in the provenance of results."""


@dataclass(frozen=True, kw_only=True)
class Source(Record):
    """A service or catalog (``load``), a file format (``recognise`` and ``read``), or both.

    Examples
    --------
    >>> source = Source(name="ours", summary="Our archive", load=lazy("our_package:load"))
    """

    kind: ClassVar[str] = "source"

    load: Callable[..., LightCurveCollection] | None = None
    """``load(targets, **options)``, where ``targets`` is a list or, for "everything", None."""
    recognise: Callable[[Path, bytes], bool] | None = None
    """``recognise(path, head)``: is the file, which starts with these bytes, in this format?"""
    read: Callable[..., LightCurveCollection] | None = None
    """``read(path, **options)``. It is given only the options that its signature names."""
    partition: Callable[..., Iterable[tuple[Any, NDArray[Any]]]] | None = None
    """For surveys: ``partition(path, **options)`` yields a ``part`` option for ``read``, and the
    names of the sources in that part, for each piece of a file that fits in memory."""
    fallback: bool = False
    """A general format, asked only after every specific one has declined the file."""

    def __post_init__(self) -> None:
        if (self.recognise is None) != (self.read is None) or not (self.load or self.read):
            raise TypeError(f"source {self.name!r} needs load=, or both recognise= and read=")


@dataclass(frozen=True, kw_only=True)
class FeatureSet(Record):
    """Numbers that describe each curve.

    Examples
    --------
    >>> bins = FeatureSet(name="bins", summary="Length", compute=lambda c: {"bins": c.lengths})
    """

    kind: ClassVar[str] = "feature set"

    compute: Callable[..., Mapping[str, ArrayLike]]
    """``compute(curves, **options)`` gives named arrays, one value a curve, NaN where unknown."""
    version: int = 1
    """Raise it whenever a name or a formula changes. A saved model refuses any other version."""
    causal: bool = False
    """For forecasting: ``compute(curves, at, **options)`` gives one value for each bin index in
    ``at``, from that bin and earlier ones alone. The curves come on a regular grid, with gaps as
    flagged bins. An option named ``horizon`` is given each forecast's number of bins ahead."""


@dataclass(frozen=True, kw_only=True)
class Model(Record):
    """A scikit-learn estimator: a classifier, a regressor, or one of each.

    Examples
    --------
    >>> bayes = lazy("sklearn.naive_bayes:GaussianNB")
    >>> model = Model(name="bayes", summary="Naive Bayes", classifier=bayes)
    """

    kind: ClassVar[str] = "model"

    classifier: Callable[[], Any] | None = None
    """Makes an unfitted classifier that has ``predict_proba``."""
    regressor: Callable[[], Any] | None = None
    """Makes an unfitted regressor."""
    to_arrays: Callable[[Any], Mapping[str, NDArray[Any]]] | None = None
    """The fitted state as arrays of numbers or text. Without it the model cannot be saved."""
    from_arrays: Callable[[Mapping[str, NDArray[Any]]], Any] | None = None
    """Rebuilds an object with the same ``predict``, or ``predict_proba`` and ``classes_``."""
    instances: tuple[str, ...] = ()
    """Its classes, as ``"module:Class"``. An instance of one, given as a task's ``model``, is
    treated and saved as this model is."""
    calibrate: bool = True
    """False if a detector should take its probabilities as they are, such as a cell's votes."""
    standardise: bool = False
    """True if a classifier or detector that names this model should scale each input to a mean of
    zero and a variance of one first. An instance gets its inputs as they are."""
    cut_by_significance: bool = True
    """False if a classifier should by default set one cut for faint and bright sources alike."""
    fit_together: Callable[[list[Any], Sequence[tuple[Any, Any]]], None] | None = None
    """``fit_together(copies, sets)`` fits each copy on its own ``(X, y)``, if that is quicker than
    one by one."""
    member_probabilities: Callable[[Any, Any], Sequence[Any]] | None = None
    """``member_probabilities(fitted, X)`` gives each member's answer, for an ensemble's spread."""

    def __post_init__(self) -> None:
        if not (self.classifier or self.regressor):
            raise TypeError(f"model {self.name!r} needs classifier= or regressor=")
        if (self.to_arrays is None) != (self.from_arrays is None):
            raise TypeError(
                f"model {self.name!r} needs both to_arrays= and from_arrays=, or neither"
            )


@dataclass(frozen=True, kw_only=True)
class ReportWriter(Record):
    """A file format for any `~astro_blazar.Result`.

    Examples
    --------
    >>> def write(result, path):
    ...     path.write_text(result.lead)
    >>> writer = ReportWriter(name="sms", summary="The answer", suffixes=(".sms",), write=write)
    """

    kind: ClassVar[str] = "report writer"

    suffixes: tuple[str, ...]
    """The file endings that select it, such as ``(".md",)``."""
    write: Callable[[Any, Path], None]
    """``write(result, path)``. The core moves the file into place once it is whole."""
    fallback: bool = False
    """Its suffixes are so general that any other writer may take them, as with ``.txt``."""

    def __post_init__(self) -> None:
        if not self.suffixes or not all(len(end) > 1 and end[0] == "." for end in self.suffixes):
            raise TypeError(f"report writer {self.name!r} needs suffixes such as ('.txt',)")
