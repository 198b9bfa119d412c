"""``classify``, ``train classifier`` and ``reproduce bflap``."""

import argparse
from typing import Any

import astro_blazar as ab
from astro_blazar.cli import inputs, models, outputs
from astro_blazar.cli.commands import Commands, add_seed


def add_commands(commands: Commands) -> None:
    """Declare the commands."""
    classify = commands.add(
        "classify", "say what a source is: BL Lac, FSRQ or no blazar", _classify
    )
    train = commands.add("train classifier", "fit a classifier and save it", _train)
    reproduce = commands.add("reproduce bflap", "Chiaro et al. 2016", _reproduce)
    for parser in (classify, train):
        inputs.add_inputs(parser, service="4fgl-dr4", otherwise="3fgl")
        models.add_model(parser, saved=parser is classify)
        parser.add_argument("--precision", type=float, help="of each label (default: 0.9)")
        parser.add_argument("--label-column", help="the classes to learn (default: BL Lac, FSRQ)")
        parser.add_argument(
            "--wise", metavar="FILE", help="WISE magnitudes by position to use too, or 'irsa'"
        )
    for parser in (classify, train, reproduce):
        parser.add_argument(
            "--lac",
            action="append",
            metavar="FILE",
            help="3LAC or 4LAC to join, or 'vizier'; repeatable",
        )
        add_seed(parser)
    classify.add_argument("--all", action="store_true", help="every source, not only the BCUs")
    classify.add_argument(
        "--unassociated",
        action="store_true",
        help="list the blazar candidates among the unassociated sources (of 4fgl-dr4 by default)",
    )
    classify.add_argument(
        "--check-against",
        metavar="CATALOG",
        help="score the run on what a later catalog has identified: 4fgl-dr4, fl16y or a file",
    )
    classify.add_argument(
        "--hsp", action="store_true", help="rank HSP candidates instead (of 4fgl-dr4 by default)"
    )
    classify.add_argument(
        "--repeats", type=int, help="of the cross-validation; 0 skips it (default: 1)"
    )
    outputs.add_reports(classify)
    outputs.add_model_file(train)
    reproduce.add_argument("--splits", type=int, default=50, help="random splits (default: 50)")
    outputs.add_folder(reproduce, "reproduce-bflap")


def _lac(arguments: argparse.Namespace) -> Any:
    return "vizier" if arguments.lac == ["vizier"] else arguments.lac


def _read(arguments: argparse.Namespace, default: str = "3fgl") -> ab.LightCurveCollection:
    joins = {"lac": _lac(arguments), "wise": arguments.wise}
    arguments.option.append({name: value for name, value in joins.items() if value})
    return inputs.read_inputs(arguments, default)


def _classify(arguments: argparse.Namespace) -> None:
    from astro_blazar.tasks.classification.shipped import catalog_binned_like

    outputs.check_reports(arguments)
    options = models.task_options(arguments, "precision", "label_column", "labels", "repeats")
    if saved := models.saved_model(arguments, ab.Classifier, ab.SourceClassifier):
        options["model"] = saved
        # Names are sought where the model can answer for them.
        if catalog_binned_like(saved.binning_.days) == "3fgl":
            arguments.usual_source = "3fgl"
    # The labels go to the training set too, which may be a whole catalog.
    arguments.labels = None
    result = ab.classify(
        _read(arguments, "4fgl-dr4" if arguments.hsp or arguments.unassociated else "3fgl"),
        all_sources=arguments.all,
        unassociated=arguments.unassociated,
        hsp=arguments.hsp,
        check_against=arguments.check_against,
        lac=_lac(arguments),
        wise=arguments.wise,
        **options,
    )
    outputs.report(result, arguments, 20 if arguments.hsp or arguments.unassociated else 10)


def _train(arguments: argparse.Namespace) -> None:
    from astro_blazar.tasks.classification.teacher import features_with_wise

    outputs.check_destination(arguments.output, arguments)
    task = ab.Classifier(**models.task_options(arguments, "precision"))
    if arguments.wise:
        task.set_params(features=features_with_wise(arguments.features))
    outputs.save_model(task.fit(_read(arguments), arguments.label_column), arguments)


def _reproduce(arguments: argparse.Namespace) -> None:
    from astro_blazar.papers import reproduce_bflap

    result = reproduce_bflap(
        lac=_lac(arguments), splits=arguments.splits, random_state=arguments.seed
    )
    outputs.report_folder(result, arguments)
