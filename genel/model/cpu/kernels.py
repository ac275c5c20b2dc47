"""Bounds the memory that compiled kernels hold on a CPU."""

import os


def limit_kernel_caches(shapes: int) -> None:
    """torch and oneDNN keep a kernel and its scratch memory for each of the last 1,024 shapes, in two gigabytes."""
    os.environ.setdefault("LRU_CACHE_CAPACITY", str(shapes))
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(max(2 * shapes, 128)))
