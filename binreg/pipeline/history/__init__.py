"""The stored versions of the results, what moved between them, and the guards against a surprise."""
