"""The report, the replay and the dashboard."""
