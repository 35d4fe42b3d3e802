import typer

app = typer.Typer(no_args_is_help=True, help="Have observers edit photos, and replay their edits.")
