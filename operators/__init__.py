"""Thin commands: each polls, calls rbsim_addon and reports."""
