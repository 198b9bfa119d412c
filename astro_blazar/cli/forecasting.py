"""``forecast``, ``backtest``, ``train forecaster`` and ``reproduce forecast``."""

import argparse
from typing import Any

import astro_blazar as ab
from astro_blazar import registry
from astro_blazar.cli import inputs, models, outputs
from astro_blazar.cli.commands import Commands, add_seed

_PAPER_OPTIONS = ("mode", "variable", "training", "v_min")


def add_commands(commands: Commands) -> None:
    """Declare the commands."""
    forecast = commands.add("forecast", "forecast each source's next bins", _forecast)
    backtest = commands.add("backtest", "score forecasts against what then happened", _backtest)
    train = commands.add("train forecaster", "fit a forecaster and save it", _train)
    reproduce = commands.add("reproduce forecast", "Fidor & Sitarek 2021", _reproduce)
    for parser in (forecast, backtest, train, reproduce):
        inputs.add_inputs(parser)
        add_seed(parser)
    for parser in (forecast, backtest, train):
        models.add_model(parser, saved=parser is forecast)
        parser.add_argument("--horizon", type=int, default=1, help="bins ahead, 1 to 10")
        add = parser.add_argument_group(
            "the paper's method, which any of these selects"
        ).add_argument
        add("--paper", action="store_true", help="its forest, as with --model rf")
        add("--mode", choices=("direct", "differences"))
        add("--variable", choices=("flux", "ts"))
        add("--training", choices=("pooled", "source", "class"))
    for parser in (forecast, backtest):
        parser.add_argument(
            "--threshold", help="a flux, or a percentile such as 90%% (default: 80%%)"
        )
        outputs.add_reports(parser)
    for parser in (forecast, backtest, train, reproduce):
        parser.add_argument(
            "--v-min", type=float, help="the floor of the paper's equations 1 and 2"
        )
    backtest.add_argument(
        "--test-from", help="a date or MJD (default: two thirds of the way through)"
    )
    backtest.add_argument(
        "--paper-sample",
        action="store_true",
        help="keep only the sources that pass the paper's cut",
    )
    train.add_argument("--until", help="use only the bins that had ended by then")
    outputs.add_model_file(train)
    reproduce.add_argument("--example", help="the source of Figures 1-3 (default: 3C 454.3)")
    reproduce.add_argument("--trees", type=int, default=100, help="the paper has 100")
    outputs.add_folder(reproduce, "reproduce-forecast")


def _task(arguments: argparse.Namespace) -> Any:
    """A model that can be a regressor gives the paper's point forecasts."""
    options = models.task_options(arguments, *_PAPER_OPTIONS)
    name = arguments.model
    is_point = name is not None and registry.get_record(ab.Model, name).regressor is not None
    if is_point or arguments.paper or set(options) & set(_PAPER_OPTIONS):
        return ab.PointForecaster(**options)
    return ab.Forecaster(**options)


def _forecast_options(task: Any, arguments: argparse.Namespace) -> dict[str, Any]:
    if isinstance(task, ab.Forecaster):
        return {"horizon": arguments.horizon, "threshold": arguments.threshold}
    if arguments.threshold is not None:
        raise ab.InputError("the paper's method gives no probabilities; leave out --threshold")
    return {"horizon": arguments.horizon}


def _fit(task: Any, curves: ab.LightCurveCollection, horizon: int) -> Any:
    return task.fit(curves) if isinstance(task, ab.Forecaster) else task.fit(curves, horizon)


def _forecast(arguments: argparse.Namespace) -> None:
    outputs.check_reports(arguments)
    task = models.saved_model(arguments, ab.Forecaster, ab.PointForecaster) or _task(arguments)
    options = _forecast_options(task, arguments)
    curves = inputs.read_inputs(arguments)
    if not task.is_fitted:
        is_default = task.get_params() == ab.Forecaster(random_state=arguments.seed).get_params()
        if is_default:
            task = ab.Forecaster.for_curves(curves, random_state=arguments.seed)
        else:
            _fit(task, curves, arguments.horizon)
    outputs.report(task.predict(curves, **options), arguments, rows=50)


def _backtest(arguments: argparse.Namespace) -> None:
    outputs.check_reports(arguments)
    if (arguments.model or "").endswith(".npz"):
        raise ab.InputError("a backtest fits its own model, so --model takes a name, not a file")
    task = _task(arguments)
    options = _forecast_options(task, arguments)
    curves = inputs.read_inputs(arguments)
    if arguments.paper_sample:
        curves = curves[ab.paper_sample(curves)]
    if isinstance(task, ab.Forecaster):
        from astro_blazar.tasks.triage import compare_alerts

        result = compare_alerts(curves, arguments.test_from, forecaster=task, **options)
    else:
        result = task.backtest(curves, arguments.test_from, **options)
    outputs.report(result, arguments, rows=0)


def _train(arguments: argparse.Namespace) -> None:
    outputs.check_destination(arguments.output, arguments)
    task, curves = _task(arguments), inputs.read_inputs(arguments)
    if arguments.until is not None:
        curves = curves.ended_by(arguments.until)
    outputs.save_model(_fit(task, curves, arguments.horizon), arguments)


def _reproduce(arguments: argparse.Namespace) -> None:
    from astro_blazar.papers import reproduce_forecast

    result = reproduce_forecast(
        inputs.read_inputs(arguments),
        example=arguments.example,
        v_min=arguments.v_min,
        n_trees=arguments.trees,
        random_state=arguments.seed,
    )
    outputs.report_folder(result, arguments)
