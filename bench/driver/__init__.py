"""Runs the workloads against libuv and uvrs in turn, and reports the ratios."""
