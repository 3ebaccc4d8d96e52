"""`erstwhile doctor`."""

import sys
from typing import TYPE_CHECKING

import click

from erstwhile.cli.common import db_option, json_option, print_json, progress_bar, say
from erstwhile.types import plain

if TYPE_CHECKING:
    from erstwhile.upkeep.doctor import Checkup

_COLOURS = {"ok": "green", "note": "yellow", "damage": "red"}


@click.command("doctor")
@click.option("--repair", is_flag=True, help="Rebuild and catch up; salvage a damaged file into a new one.")
@click.option("--reembed", is_flag=True, help="Encode every record again with the configured encoder.")
@click.option("--fetch", is_flag=True, help="Fetch the models that are not here yet.")
@db_option
@json_option
def command(repair: bool, reembed: bool, fetch: bool, db: str | None, as_json: bool) -> None:
    """Check the store, its indexes, the models and the agents' hooks.

    The exit status is 1 when something is damaged. Parts that were never set up do not count.
    """
    from erstwhile.agents.checkup import check
    from erstwhile.upkeep.doctor import Finding, doctor, fetch_models

    if fetch:
        fetch_models()
    with progress_bar("Working") as bar:
        checkup = doctor(db, repair=repair, reembed=reembed, progress=bar)
    checkup.findings += [Finding(*finding) for finding in check(db)]
    if as_json:
        print_json(plain(checkup) | {"damaged": checkup.damaged})
    else:
        _report(checkup)
        _offer_models(checkup)
    if checkup.damaged:
        raise SystemExit(1)


def _report(checkup: "Checkup") -> None:
    from erstwhile.cli.rendering import styled

    width = max(len(finding.name) for finding in checkup.findings)
    for repair in checkup.repairs:
        say(f"Repair: {repair}")
    for one in checkup.findings:
        click.echo(styled(f"{one.status:<8}", fg=_COLOURS[one.status]) + styled(f"{one.name:<{width}}  {one.detail}"))


def _offer_models(checkup: "Checkup") -> None:
    from erstwhile.settings import Settings
    from erstwhile.upkeep.doctor import fetch_models

    if Settings().offline or all(one.status == "ok" for one in checkup.findings if one.name.endswith(" model")):
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        say("`erstwhile doctor --fetch` gets the models now.")
    elif click.confirm("Fetch the models now?"):
        fetch_models()
        say("The models are ready.")
