"""`cpmagic models`."""

from dataclasses import asdict

import click

from cpmagic.cli import DONE
from cpmagic.cli.common import console, json_option, print_json
from cpmagic.support.errors import unknown


@click.command()
@click.argument("name", required=False)
@json_option
def command(name: str | None, as_json: bool) -> int:
    """List the ready models, or print the one called NAME.

    Every command takes such a name as its PROBLEM, as in: cpmagic solve durer
    """
    from cpmagic.formats.load import load_model, ready_models
    from cpmagic.formats.model import Expected

    paths = ready_models()
    if name is not None:
        if name not in paths:
            raise unknown("model", name, paths)
        paths = {name: paths[name]}
        if not as_json:
            click.echo(paths[name].read_bytes(), nl=False)
            return DONE
    models = {name: load_model(path) for name, path in paths.items()}
    if as_json:
        described = [
            {
                "name": name,
                "title": model.title,
                "problem": model.problem.to_dict(),
                "expected": model.expected and asdict(model.expected),
            }
            for name, model in models.items()
        ]
        print_json({"models": described})
        return DONE
    from rich import box
    from rich.table import Column, Table

    counts = (Column(heading, justify="right", no_wrap=True) for heading in ("squares", "classes", "best"))
    table = Table(Column("name", no_wrap=True), "title", *counts, box=box.ROUNDED)
    for name, model in models.items():
        expected = model.expected or Expected()
        known = (expected.squares, expected.classes, expected.objective)
        table.add_row(name, model.title, *("" if count is None else f"{count:,}" for count in known))
    console().print(table)
    return DONE
