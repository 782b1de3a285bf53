"""Brings a data folder's index under an alias into step with its pages."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace
from opensearchpy import OpenSearch

from orbcore.errors import PushError
from orbcore.progress import Progress, Step
from orbseek.opensearch import bulk, mapping, template
from orbseek.opensearch.alias import Alias, Label
from orbseek.opensearch.bulk import Change
from orbseek.opensearch.documents import Documents
from orbseek.opensearch.identity import Identity
from orbseek.opensearch.state import is_current, stored_states
from orbseek.wording import counted

MAX_LOSS = 0.1  # the share of an index that a push may delete if the index may be another folder's


@dataclass
class PushReport:
    url: str
    generation: str
    pages: int
    name: str = ""  # of the data folder, in OpenSearch
    index: str = ""
    sent: int = 0
    deleted: int = 0
    unchanged: int = 0
    rejected: dict[str, str] = field(default_factory=dict)  # by page, OpenSearch's reason
    others: list[str] = field(default_factory=list)  # the other folders under the alias
    summary: str = ""


class Sync:
    def __init__(
        self, client: OpenSearch, alias: str, identity: Identity, documents: Documents
    ) -> None:
        self._client, self._identity, self._documents = client, identity, documents
        self._alias = Alias(client, alias)
        self._own = identity.own(self._alias.labels)
        self._live = [label for label in self._own if label.index in self._alias.live]

    def run(self, report: PushReport, full: bool, progress: Progress) -> None:
        client, alias, identity = self._client, self._alias, self._identity
        needs_template = template.needs_installing(client, alias.name)
        for label in self._live:
            if not identity.is_sure_of(label):
                self._require_same_pages(label)
                progress(f"Taking over {label.index}, which was pushed from {label.place}.")
        label = self._choose(full, progress)
        self._update(label.index, report, progress)
        if needs_template:
            template.install(client, alias.name)
        replaced = [other for other in self._own if other is not label]
        alias.publish(replace(label, name=identity.name, place=identity.place), replaced)

        report.name, report.index = identity.name, label.index
        report.others = sorted(
            f"{other.name} ({other.place})"
            for other in alias.labels
            if other.index in alias.live and other not in self._own
        )

    def _require_same_pages(self, label: Label) -> None:
        stored = stored_states(self._client, label.index)
        if (lost := len(stored.keys() - self._documents.keys)) > MAX_LOSS * len(stored):
            raise PushError(
                f"This push would delete {lost:,} of the {counted(len(stored), 'page')} in "
                f"{label.index}, which came from {label.place}, so this may be another data "
                f"folder. To replace that one, add --name {label.name}. To push beside it, "
                "give --name any new name. Either is needed only once."
            )

    def _choose(self, full: bool, progress: Progress) -> Label:
        """The live index if it will do, else one that a killed push left, else a new one."""
        earlier = next((label.language for label in (*self._live, *self._own)), None)
        language = self._documents.language(None if full else earlier)
        schema = mapping.schema(language)
        drafts = [label for label in self._own if label not in self._live]
        for label in drafts if full else (*self._live, *drafts):
            if label.schema == schema:
                return label
        if self._live and not full:
            progress("The mapping has changed, so a new index will replace the one in use.")
        alias, identity = self._alias, self._identity
        label = Label(
            alias.new_index_name(), alias.name, identity.name, identity.place, language, schema
        )
        alias.create(label, mapping.definition(language))
        return label

    def _update(self, index: str, report: PushReport, progress: Progress) -> None:
        client, documents = self._client, self._documents
        bulk.wait_for_earlier(client, index, progress)
        stored = stored_states(client, index)
        gone = map(Change.delete, stored.keys() - documents.keys)
        report.deleted = sum(outcome.accepted for outcome in bulk.send(client, index, gone))

        def changes() -> Iterator[Change]:
            for done, document in enumerate(documents):
                if done % 100 == 0:
                    progress(Step("Pushing", done, report.pages - done))
                if is_current(stored.get(document.key), document.state):
                    report.unchanged += 1
                else:
                    yield Change.put(document.key, document.as_json())

        for outcome in bulk.send(client, index, changes()):
            report.sent += outcome.accepted
            report.rejected |= outcome.rejected
        self._verify(index, report, missing=len(report.rejected.keys() - stored.keys()))

    def _verify(self, index: str, report: PushReport, missing: int) -> None:
        if 2 * len(report.rejected) > report.pages:
            key, reason = next(iter(report.rejected.items()))
            raise PushError(f"OpenSearch rejected most pages, such as {key}: {reason}")
        self._client.indices.refresh(index=index)
        found = self._client.count(index=index)["count"]
        if found != report.pages - missing:
            raise PushError(
                f"{index} has {counted(found, 'page')}, not {report.pages - missing:,}. Something "
                "else wrote to it, or a node failed during the push. Push again."
            )
