"""Measures asmscope against its targets, each beside its peer in the same run.

Every module here is an area, and each of its functions named bench_* yields figures. A function
starts in an empty folder of its own.
"""
