"""What the verbs of `work` share."""
