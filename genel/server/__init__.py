"""The linker over HTTP."""
