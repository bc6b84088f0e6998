"""What a job is, and how the jobs that a study needs are compared with its results."""
