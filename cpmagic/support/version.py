"""The release number, which the build and exported files both read."""

__version__ = "0.1.0"
