"""Private: rules, customer value, worklists and campaign effects."""
