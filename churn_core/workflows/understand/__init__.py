"""What is in the data, and what the model relies on."""
