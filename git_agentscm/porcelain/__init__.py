"""Commands that span features: status, publish, sync, undo, doctor, gc and report."""
