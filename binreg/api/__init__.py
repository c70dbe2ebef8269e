"""The door for Python programs and notebooks. `binreg` exports its public names."""
