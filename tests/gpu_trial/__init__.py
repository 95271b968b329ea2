"""Runs, checks and times every model on a GPU. The manual's page gpu-trial.md describes the stages."""
