"""The old place of `decide`."""

from cpmagic.search.endless import decide

__all__ = ["decide"]
