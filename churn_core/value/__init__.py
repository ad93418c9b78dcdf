"""What customers spend and are worth, how long they stay, and how revenue moves."""
