"""Array processing, shared by simulated and recorded sound: from snapshots to matrices."""
