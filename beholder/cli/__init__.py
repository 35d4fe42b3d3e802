"""The `beholder` command.

Each subcommand imports what it calls inside its function: `--help` stays quick, and commands on plain files load
neither Django nor torch.
"""
