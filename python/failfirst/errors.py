"""The exceptions that failfirst raises. One in your own policy passes through as it is."""


class Error(Exception):
    """The base of all failfirst's exceptions. Bad data raises it directly."""


class UsageError(Error, ValueError):
    """An argument is wrong. The command would exit with 2."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class NotFoundError(FileError, FileNotFoundError):
    """A file, folder or store is not there."""


class ServiceError(Error):
    """A CI service or a scheduler refused, or did not answer."""


class PolicyError(Error):
    """A policy returned an invalid order, or its instances share what they learn."""
