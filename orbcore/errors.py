"""Failures that a user can act on. Each message names the cause and the way out."""


class OrbseekError(Exception):
    """The base of every error that is shown as a message, without a traceback."""


class SettingsError(OrbseekError):
    """A config file, option or argument cannot be used."""


class DataError(OrbseekError):
    """The data folder is missing, damaged, of another format, or cannot be written."""


class LockedError(OrbseekError):
    """Another process is writing to the data folder."""


class CrawlError(OrbseekError):
    """A crawl could not start, or reached no page."""


class ClusterError(OrbseekError):
    """A Dask cluster cannot be reached, or cannot do the work."""


class PushError(OrbseekError):
    """OpenSearch cannot be reached, or will not take the pages."""


class NewerFormatError(DataError):
    """A later release wrote this, so it is neither read nor replaced."""


class DamagedIndexError(DataError):
    """A generation is not as it was written."""

    def __init__(self, cause: str, rebuild: str) -> None:
        super().__init__(
            f"The index is damaged: {cause}. "
            f"Your stored pages are not affected; rebuild with: {rebuild}"
        )
        self.cause = cause
