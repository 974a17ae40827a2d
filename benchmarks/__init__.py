"""Speed, as ratios beside the fastest honest peer. Run them all with `python -m benchmarks`."""
