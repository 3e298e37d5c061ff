"""The commands as a protocol: their catalog, the envelope, dispatch and schemas."""
