"""The report and the dashboard, for any task."""
