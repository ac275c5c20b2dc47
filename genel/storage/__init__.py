"""Files and folders that change all at once, the cache, the journal and the Hugging Face Hub."""
