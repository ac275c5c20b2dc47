"""The kind of folder that holds a model. Opening one needs no torch."""

from genel.storage.store import Store

MODEL = Store("model", version=6, command="genel train")
