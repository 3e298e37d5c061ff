"""One feed over the events that the features keep."""
