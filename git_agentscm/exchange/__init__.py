"""Patches in and out: quilt series, mailboxes, StGit stacks and forkctl manifests."""
