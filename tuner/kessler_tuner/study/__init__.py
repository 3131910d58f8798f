"""Optimisers, objectives, selection and storage."""
