import signal
import sys
import time
from contextlib import suppress

import pytest

from flows.cli import exits

each_stop = pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, exits.INTERRUPTED), (signal.SIGTERM, exits.TERMINATED)]
)


@pytest.fixture(autouse=True)
def restored_hook(monkeypatch):
    """A command replaces it."""
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)


def test_a_mistake_outranks_a_halt_in_a_sweep():
    assert exits.worst([exits.DONE, exits.HALTED]) == exits.HALTED
    assert exits.worst([exits.HALTED, exits.MISTAKE]) == exits.MISTAKE


@pytest.fixture
def foreground():
    """A shell's background jobs start with Ctrl-C ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_inside_a_finaliser_still_stops_the_command(foreground):
    class Interrupted:
        def __del__(self):
            raise KeyboardInterrupt

    def command():
        Interrupted()
        for _ in range(100):
            time.sleep(0.05)
        return exits.DONE

    with pytest.raises(SystemExit) as stopped:
        exits.status_of(command)
    assert stopped.value.code == exits.INTERRUPTED


@each_stop
def test_a_signal_that_a_library_turns_into_an_error_still_ends_as_a_stop(stop, status, foreground):
    def command(send):
        with suppress(KeyboardInterrupt):
            send(stop)
        raise ValueError("could not determine the shape")

    with pytest.raises(SystemExit) as stopped:
        exits.status_of(lambda: command(signal.raise_signal))
    assert stopped.value.code == status
    with pytest.raises(ValueError, match="shape"):
        exits.status_of(lambda: command(str))


@each_stop
def test_a_signal_that_a_library_swallows_stops_the_next_step(stop, status, foreground):
    def command(send):
        with suppress(KeyboardInterrupt):
            send(stop)
        exits.raise_lost_interrupt()
        return exits.DONE

    with pytest.raises(SystemExit) as stopped:
        exits.status_of(lambda: command(signal.raise_signal))
    assert stopped.value.code == status
    assert exits.status_of(lambda: command(str)) == exits.DONE


def test_a_launchers_own_handler_decides_what_its_signal_does():
    def command():
        signal.raise_signal(signal.SIGTERM)
        exits.raise_lost_interrupt()
        return exits.DONE

    inherited = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        assert exits.status_of(command) == exits.DONE
    finally:
        signal.signal(signal.SIGTERM, inherited)
