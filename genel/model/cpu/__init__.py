"""Linear layers in the fastest arithmetic of x86 processors."""
