"""Private: the ``churn`` command. Its flags are public; this code is not."""
