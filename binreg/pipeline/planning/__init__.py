"""From a spec to its steps, each named by the digest of all that decides its result."""
