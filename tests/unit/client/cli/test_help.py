import pytest
import typer

from deltos.cli.app import create_app

COMMANDS = typer.main.get_command(create_app()).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_example_of_its_command(name):
    top_command = COMMANDS[name]
    subcommands = {
        f"{name} {subname}": subcommand
        for subname, subcommand in getattr(top_command, "commands", {}).items()
    }
    for full_name, command in ({name: top_command} | subcommands).items():
        assert command.hidden or f"deltos {full_name}" in command.help.partition("\b")[2]
