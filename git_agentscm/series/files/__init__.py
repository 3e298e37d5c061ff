"""Reading patches from quilt series, mailboxes, StGit stacks and forkctl manifests."""
