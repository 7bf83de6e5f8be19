import pytest

from batchmeta import signals


@pytest.fixture
def listen():
    connected = []

    def connect(name, receiver, sender=None):
        signal = getattr(signals, name)
        signal.connect(receiver, sender)
        connected.append((signal, receiver, sender))

    yield connect
    for signal, receiver, sender in connected:
        signal.disconnect(receiver, sender)
