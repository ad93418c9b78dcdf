"""Private: synthetic customers with a known churn probability. No row comes from a real file."""
