"""From a source to a model that can be trusted."""
