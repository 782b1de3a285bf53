import gc
import weakref

import orbseek
from tests.corpus import html, store


def test_a_replaced_generation_is_let_go_without_waiting_for_the_collector():
    data = store([html("/owl", "<p>Owls hunt mice.", "Owls")])
    orbseek.build(data)
    index = orbseek.open(data)
    gc.disable()
    try:
        for _ in range(3):
            assert index.search("owls").as_json()["hits"]
            old = weakref.ref(index.snapshot().generation)
            orbseek.build(data, force=True)
            assert index.search("owls") and old() is None
    finally:
        gc.enable()
