"""The linker inside other libraries: spaCy, pandas and `datasets`."""
