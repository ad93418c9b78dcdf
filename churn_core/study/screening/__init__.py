"""Fast engines that only choose which settings a learner is fitted with."""
