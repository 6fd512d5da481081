"""Looking for shortcuts that a detector could learn instead of checking the answer."""
