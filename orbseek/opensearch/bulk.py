"""Sends many changes in bulk requests, several at a time."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, Self, cast

import msgspec
from opensearchpy import OpenSearch, TransportError

from orbcore.progress import Progress
from orbseek.opensearch.client import CONNECTIONS, RetryingTransport, reason_of

BATCH_BYTES, BATCH_CHANGES = 2 << 20, 2000
TOO_LARGE = 413
MAX_WAIT = 300  # seconds


class Change(NamedTuple):
    key: str
    lines: bytes

    @classmethod
    def put(cls, key: str, document: bytes) -> Self:
        return cls(key, b"%b\n%b\n" % (msgspec.json.encode({"index": {"_id": key}}), document))

    @classmethod
    def delete(cls, key: str) -> Self:
        return cls(key, msgspec.json.encode({"delete": {"_id": key}}) + b"\n")


class Outcome(NamedTuple):
    accepted: int
    rejected: dict[str, str]  # by key, why OpenSearch will not have that document


def send(client: OpenSearch, index: str, changes: Iterable[Change]) -> Iterator[Outcome]:
    """The outcome of each batch. The next ones are made while it is on its way."""
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        task = partial(_send_batch, client, index)
        yield from pool.map(task, batches(changes), buffersize=2 * CONNECTIONS)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # closing the client ends their retries


def wait_for_earlier(client: OpenSearch, index: str, progress: Progress) -> None:
    """Waits for a killed push's last requests, which could undo what this push does. It ignores
    their tasks on shards, which can stay listed for ever once a node has died."""

    def running() -> set[tuple[str, int]]:
        answer = client.tasks.list(
            actions="indices:data/write/bulk", detailed=True, group_by="none", ignore=403
        )
        tasks = answer.get("tasks", ())
        return {(task["node"], task["id"]) for task in tasks if index in task["description"]}

    if earlier := running():
        progress("Waiting for OpenSearch to finish the requests of an earlier push.")
    deadline = time.monotonic() + MAX_WAIT
    while earlier and time.monotonic() < deadline:
        time.sleep(0.2)
        earlier &= running()


def batches(changes: Iterable[Change]) -> Iterator[list[Change]]:
    batch, size = [], 0
    for change in changes:
        batch.append(change)
        size += len(change.lines)
        if size >= BATCH_BYTES or len(batch) >= BATCH_CHANGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _send_batch(client: OpenSearch, index: str, batch: list[Change]) -> Outcome:
    """Only the items that met a busy or failing node are sent again."""
    rejected, waiting = {}, batch
    for _ in cast(RetryingTransport, client.transport).attempts():
        again = []
        for change, item in zip(waiting, _post(client, index, waiting), strict=True):
            if item.error is None:
                continue
            if item.status in (400, TOO_LARGE):
                rejected[change.key] = reason_of(item.error)
                continue
            failure = TransportError(item.status, "bulk", {"error": item.error})
            if item.status != 429 and item.status < 500:
                raise failure
            again.append(change)
        if not (waiting := again):
            return Outcome(len(batch) - len(rejected), rejected)
    raise failure


class _Item(msgspec.Struct):
    status: int
    error: object = None


def _post(client: OpenSearch, index: str, batch: list[Change]) -> list[_Item]:
    """A request that is too large for the server is halved."""
    body = b"".join(change.lines for change in batch)
    try:
        answer = client.bulk(body=body, index=index, filter_path="items.*.status,items.*.error")
    except TransportError as error:
        if error.status_code != TOO_LARGE:
            raise
        if not (half := len(batch) // 2):
            return [_Item(TOO_LARGE, {"reason": f"its {len(body):,} bytes are too many"})]
        return _post(client, index, batch[:half]) + _post(client, index, batch[half:])
    return [_Item(**result) for item in answer["items"] for result in item.values()]
