"""The public functions. They open what the user names, and hand it to a task, a study or a page."""
