"""Where the commands print. Users' text is never read as markup."""

from rich.console import Console

result_console = Console(markup=False, highlight=False, emoji=False)
progress_console = Console(stderr=True, markup=False, highlight=False, emoji=False)
