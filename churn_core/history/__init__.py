"""From order logs, snapshots and subscriptions to examples: customer, date, features, outcome."""
