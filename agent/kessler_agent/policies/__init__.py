"""The controllers that turn the outputs of an agent's rules into actions."""
