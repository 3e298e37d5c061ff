"""What a series is: its record, its patches and its upstream, read afresh from the branch."""
