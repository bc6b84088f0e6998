"""Messages name flags and commands. On a page they name the control that does the same."""

import re

ON_A_PAGE = {
    r"add --networks": "tick “Superseded trained networks too”",
    r"`pomescope scans move [^`]+`": "“Move to another apple” in the Apple page's Scans tab",
    r"add --without-stale": "tick “Leave out stale results”",
    r"Name one with --study, or make one with `pomescope init DIR`": "Choose another, or “Create study”",
    r"id, or add --apple ID": "id, or add it on the Apple page",
    r"Give --layout": "Set “Layout” to",
    r'give --layout(?= ")': "set “Layout” to",
    r"give --layout": "fill in “Layout”",
    r"--layout": "to",
    r"Add --apple ID": "Fill in “Apple”",
    r"Add --date YYYY-MM-DD": "Fill in “Scan date”",
    r"add --skip-bad": "tick the box under “More options”",
    r"Give --voxel-mm,": "Give the voxel size under “More options”,",
    r"Give --date-order": "Set the order of dates to",
    r'--map "([^"]*)=extra"': r"set “\1” to “your own column”",
    r'--map "HEADER=([^"=]*)"': r"set the right one to “\1”",
    r'--map "([^"]*)=([^"=]*)"': r"set “\1” to “\2”",
    r"To drop it, add --drop-missing\.": "It is listed below.",
    r"listed with --dry-run": "listed by “Check only”",
    r"give --replaces (\w+)": r"set “Replaces” to “\1”",
    r"without --id-from": "with nothing under “Make ids from”",
    r"with --rater": "as the rater",
    r"""give --replaces (?:"([^"]*)"|'([^']*)')""": r"set “Replaces” to “\1\2”",
    r"with --id-from, once for each": "under “Make ids from”",
    r'with --id-from "([^"]*)"': r"by setting “Make ids from” to “\1”",
    r'--id-from "([^"]*)"': r"and “\1”",
    r"give --kind (\w+)": r"set “The files are” to \1",
    r"--kind": "“The files are”",
    r"--stage": "“The fruit was scanned”",
    r"--day": "“On day”",
    r"--units": "“Ready volumes hold”",
    r"--outcome": "“Outcome”",
    r"a --model": "another “Model”",
    r"--apple": "“Apple”",
    r"--date": "“Scan date”",
    r"--date-order": "the order of dates",
    r"--labels": "the Import page's “Sheet of grades”",
    r"--profile": "“FleX-ray profile”",
    r"--unit": "“Unit of thermal files”",
    r"--scale": "“Scale of counts”",
    r"--offset": "“Offset of counts”",
    r"--voxel-mm": "“Voxel size (mm)”",
    r"--worksheet": "“Worksheet”",
    r"(Add|add|Leave out) --registered": "import it at the command line, which takes registered masks",
    r"--registered": "“Registered”",
    r"`pomescope run[^`]*`": "“Run” on the Overview page",
    r"`pomescope explain`": "“Make this heatmap”",
    r"`pomescope check`": "“Check and tidy” on the Study page",
    r"`pomescope clean`": "“Check and tidy” on the Study page",
    r"`pomescope relink OLD NEW`": "“Moved raw data” on the Study page",
    r"`pomescope undo (\w+)`": r"“Undo” at change \1, in the Study page's Changes tab",
    r"`pomescope changes list`": "The Study page's Changes tab",
    r"`pomescope apples merge`": "“Merge”",
    r"`pomescope classes set`": "“Classes” on the Thermal page",
    r"`pomescope classes merge`": "“Merge two classes”",
    r"with `pomescope thermal masks`": "in the Thermal page's Masks tab",
    r"`pomescope thermal remove`": "“Remove” on the Thermal page",
    r"`pomescope scans \w+`": "the Apple page's Scans tab",
    r"`pomescope jobs list`": "The Jobs page",
}
"""Tried in this order."""


def for_a_page(message: str) -> str:
    if "--" in message or "`" in message:
        for pattern, wording in ON_A_PAGE.items():
            # Only whole words, so that a path such as scans/a--date is left as it is.
            message = re.sub(rf"(?:(?<![^ (])|(?=,)){pattern}(?![\w/-])", wording, message)
    return message
