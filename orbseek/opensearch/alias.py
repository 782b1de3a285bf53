"""The indexes that pushes have made for an alias.

Each is named ALIAS-HEX, and is known by the `Label` in its mapping's `_meta`. No other is touched.
"""

import secrets
from typing import Any

import msgspec
from opensearchpy import OpenSearch

from orbcore.errors import PushError


class Label(msgspec.Struct, frozen=True):
    index: str  # so that a clone, which has its original's label, is not taken for ours
    alias: str
    name: str  # of the data folder
    place: str  # the host and path that it was last pushed from
    language: str
    schema: str  # a digest of its settings and mapping


class Alias:
    def __init__(self, client: OpenSearch, name: str) -> None:
        """Refuses a name that stands for anything that no push made."""
        self._client, self.name = client, name
        found = client.indices.get(
            index=f"{name},{name}-*",
            ignore_unavailable=True,
            expand_wildcards="all",
            filter_path="*.aliases,*.mappings._meta.orbseek,*.settings.index.uuid",
        )
        if name in found:
            raise PushError(f"{name} is already the name of an index. Push to another name.")
        self.labels = [label for index in found if (label := self._label(index, found[index]))]
        self.live = {index for index in found if name in found[index].get("aliases", ())}
        if foreign := self.live - {label.index for label in self.labels}:
            raise PushError(
                f"{name} is already an alias of {min(foreign)}, which orbseek did not create. "
                "Push to another name."
            )

    def new_index_name(self) -> str:
        return f"{self.name}-{secrets.token_hex(6)}"

    def create(self, label: Label, definition: dict[str, Any]) -> None:
        mappings = definition["mappings"] | _meta(label)
        self._client.indices.create(index=label.index, body=definition | {"mappings": mappings})

    def publish(self, label: Label, replaced: list[Label]) -> None:
        """In one step, show an index to readers and delete those that it replaces."""
        if label not in self.labels:
            self._client.indices.put_mapping(index=label.index, body=_meta(label))
        if replaced or label.index not in self.live:
            actions = [{"remove_index": {"index": old.index}} for old in replaced]
            actions.append({"add": {"index": label.index, "alias": self.name}})
            self._client.indices.update_aliases(body={"actions": actions})

    def _label(self, index: str, about: dict[str, Any]) -> Label | None:
        try:
            label = msgspec.convert(about["mappings"]["_meta"]["orbseek"], Label)
        except KeyError, msgspec.ValidationError:
            return None
        return label if (label.index, label.alias) == (index, self.name) else None


def _meta(label: Label) -> dict[str, Any]:
    return {"_meta": {"orbseek": msgspec.to_builtins(label)}}
