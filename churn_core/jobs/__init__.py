"""Private: the job queue and the executors."""
