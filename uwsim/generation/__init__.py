"""Writing a scenario's sets to a folder, whole shards at a time, so that a run can be resumed."""
