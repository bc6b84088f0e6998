"""Running jobs: the dispatcher, its executors, and what people ask of it."""
