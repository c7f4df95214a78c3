import subprocess
import sys

SCRIPT = """
import signal, threading, time
from deltos.cli import signals

def signal_current_thread():
    time.sleep(0.3)  # Until the main thread waits.
    signal.pthread_kill(threading.get_ident(), signal.SIGINT)

with signals.suppress_interrupt():
    threading.Thread(target=signal_current_thread).start()
    signals.wait_for_stop()
"""


def test_wait_for_stop_handles_signal_delivered_to_another_thread():
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=30
    )
    assert (process.returncode, process.stderr) == (0, "Stopped.\n")
