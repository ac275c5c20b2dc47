"""What a linker learns from: labelled documents, and Wikipedia's links."""
