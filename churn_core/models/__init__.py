"""Private: features, learners, treatments, calibration, thresholds and metrics."""
