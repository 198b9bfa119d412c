"""Finding plugins, and looking up what they offer."""

import inspect
import os
import threading
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Any, TypeVar

import pluggy
from astropy.table import Table

from astro_blazar.errors import AstroBlazarError, AstroBlazarWarning, PluginError
from astro_blazar.hooks import Record, ReportWriter, lazy, specs
from astro_blazar.utils import check_choice

DISABLE_VARIABLE = "ASTRO_BLAZAR_DISABLE_PLUGINS"
AnyRecord = TypeVar("AnyRecord", bound=Record)


@dataclass
class _Plugin:
    name: str
    records: list[Record] = field(default_factory=list)
    error: str = ""


_plugins: dict[str, _Plugin] = {}
_discovery = threading.RLock()
_discovered = False


def register_plugin(plugin: object, name: str | None = None) -> str:
    """Add a module, class or object with hook implementations.

    This is for notebooks and scripts; installed plugins are found on their own. Registering a
    name again replaces that plugin, so a cell can be run twice.

    Parameters
    ----------
    plugin : module, class or object
    name : str, optional
        By default the plugin's own.

    Returns
    -------
    str
        The name, for `unregister_plugin`.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> class Lengths:
    ...     @ab.hookimpl
    ...     def astro_blazar_feature_sets(self):
    ...         yield ab.FeatureSet(name="n", summary="Bins", compute=lambda c: {"n": c.lengths})
    >>> ab.register_plugin(Lengths)
    'Lengths'
    >>> ab.unregister_plugin("Lengths")
    """
    name = name or getattr(plugin, "__name__", type(plugin).__name__)
    _installed()[name] = _collect(name, lambda: plugin() if isinstance(plugin, type) else plugin)
    return name


def unregister_plugin(name: str) -> None:
    """Remove a plugin.

    Parameters
    ----------
    name : str
        What `register_plugin` returned.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> class Empty:
    ...     @ab.hookimpl
    ...     def astro_blazar_models(self):
    ...         return []
    >>> ab.unregister_plugin(ab.register_plugin(Empty))
    """
    check_choice("plugin", name, _installed())
    del _plugins[name]


def list_plugins() -> Table:
    """List the sources, feature sets, models and report writers on offer.

    Returns
    -------
    `~astropy.table.Table`
        One row for each record, and one with the ``error`` for each broken plugin.

    Examples
    --------
    >>> "fermi-lcr" in list_plugins()["name"]
    True
    """
    rows = []
    for plugin in _installed().values():
        rows += [(r.kind, r.name, plugin.name, r.summary, r.reference, "") for r in plugin.records]
        if plugin.error:
            rows.append(("broken", plugin.name, plugin.name, "", "", plugin.error))
    names = ("kind", "name", "plugin", "summary", "reference", "error")
    return Table(rows=rows or None, names=names, dtype=[str] * len(names))


def all_records() -> list[Record]:
    """The records of every working plugin."""
    return [record for plugin in _installed().values() for record in plugin.records]


def records(kind: type[AnyRecord]) -> dict[str, AnyRecord]:
    """Every record of one kind, by name."""
    return {record.name: record for record in all_records() if isinstance(record, kind)}


def get_record(kind: type[AnyRecord], name: str) -> AnyRecord:
    """The record of this kind and name, or an error that lists the valid names."""
    known = records(kind)
    check_choice(kind.kind, name, sorted(known))
    return known[name]


def describe_record(record: Record) -> str:
    """``model 'rf' of plugin 'astro_blazar.models'``, for messages."""
    owners = (p.name for p in _installed().values() if any(r is record for r in p.records))
    return f"{record.kind} {record.name!r} of plugin {next(owners, 'unregistered')!r}"


@contextmanager
def blame(record: Record) -> Iterator[None]:
    """Name the plugin in whatever its code raises by accident."""
    try:
        yield
    except (AstroBlazarError, OSError, Warning):
        raise
    except Exception as error:
        raise PluginError(f"{describe_record(record)} failed: {_explain(error)}") from error


@cache
def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    bound = function.keywords if isinstance(function, partial) else {}
    target = function.func if isinstance(function, partial) else function
    target = target.resolve() if isinstance(target, lazy) else target
    parameters = list(inspect.signature(target).parameters.values())[1:]
    return [parameter for parameter in parameters if parameter.name not in bound]


def accepted_options(
    record: Record, function: Callable[..., Any], offered: Collection[str]
) -> set[str]:
    """The options that ``function`` names, and all those offered if it takes ``**options``."""
    with blame(record):
        parameters = _parameters(function)
    named = {each.name for each in parameters if each.kind is not each.VAR_KEYWORD}
    return named if len(named) == len(parameters) else named | set(offered)


def _installed() -> dict[str, _Plugin]:
    global _discovered
    with _discovery:
        if not _discovered:
            _discovered = True
            for plugin in _discover():
                if plugin.error:
                    warnings.warn(plugin.error, AstroBlazarWarning, stacklevel=3)
    return _plugins


def _discover() -> list[_Plugin]:
    listed = os.environ.get(DISABLE_VARIABLE, "").split(",")
    disabled = {name.strip().replace("-", "_").lower() for name in listed}
    points = {
        f"{point.dist.name.replace('-', '_') if point.dist else ''}.{point.name}": point
        for point in entry_points(group=specs.PROJECT)
    }
    ours = {name: name.startswith(f"{specs.PROJECT}.") for name in points}
    # Ours load first, so that installing a package never changes what a built-in name means.
    for name in sorted(points, key=lambda name: (not ours[name], name)):
        known_as = {name, *name.split(".", 1), *([] if ours[name] else ["third_party"])}
        if {each.replace("-", "_").lower() for each in known_as if each} & disabled:
            continue
        try:
            _plugins[name] = _collect(name, points[name].load)
        except PluginError as error:
            _plugins[name] = _Plugin(name, error=str(error))
    return list(_plugins.values())


def _collect(name: str, load: Callable[[], Any]) -> _Plugin:
    """Validate one plugin in a manager of its own, so that its faults reach no other."""
    manager = pluggy.PluginManager(specs.PROJECT)
    manager.add_hookspecs(specs)
    plugin = _Plugin(name)
    try:
        manager.register(load(), name)
        manager.check_pending()
        hooks = {hook: getattr(manager.hook, hook) for hook in specs.RECORD_TYPES}
        if not any(caller.get_hookimpls() for caller in hooks.values()):
            raise PluginError("it implements no hook; mark each with @astro_blazar.hookimpl")
        for hook, caller in hooks.items():
            for record in (record for yielded in caller() for record in yielded):
                _check_record(record, hook, plugin)
                plugin.records.append(record)
    except (Exception, SystemExit) as error:
        raise PluginError(f"plugin {name!r} was not loaded: {_explain(error)}") from error
    return plugin


def _check_record(record: Record, hook: str, plugin: _Plugin) -> None:
    expected = specs.RECORD_TYPES[hook]
    if not isinstance(record, expected):
        found = type(record).__name__
        raise PluginError(f"{hook} must yield astro_blazar.{expected.__name__}, not {found}")
    for other in (plugin, *(p for p in _plugins.values() if p.name != plugin.name)):
        for rival in other.records:
            if taken := _claims(record) & _claims(rival):
                raise PluginError(f"the {min(taken)} is taken by plugin {other.name!r}; rename it")


def _claims(record: Record) -> set[str]:
    suffixes = record.suffixes if isinstance(record, ReportWriter) and not record.fallback else ()
    return {f"{record.kind} name {record.name!r}", *(f"suffix {s.lower()!r}" for s in suffixes)}


def _explain(error: BaseException) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, PluginError):
        return text
    if isinstance(error, pluggy.PluginValidationError):
        if "unknown hook" in text:
            return f"{text.split(' in plugin')[0]}; use one of {', '.join(specs.RECORD_TYPES)}"
        return f"{text}; the hooks take no arguments"
    mend = "; install what it imports" if isinstance(error, ImportError) else ""
    return f"{type(error).__name__}: {text}{mend}"
