"""What an operator does to a data folder, besides crawling and building."""

from orbseek.operating.backups import backup
from orbseek.operating.checking import check
from orbseek.operating.removing import remove
from orbseek.operating.rolling_back import rollback

__all__ = ["backup", "check", "remove", "rollback"]
