"""`erstwhile restore`."""

from erstwhile.cli.retire import retirement_command

command = retirement_command("restore", "Bring the retired record ID back into recall.")
