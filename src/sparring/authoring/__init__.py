"""Calibrate the judge, prove checks, shrink failures and draft simulations."""
