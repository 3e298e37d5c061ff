"""What was checked on exactly this content, and the gates that ask for it."""
