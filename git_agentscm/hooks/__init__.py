"""Git's hooks and the agents': what they check, and installing them. They are early warnings, not locks."""
