"""The main module of a process that job code has spawned. See `subprocesses.prepared`."""

from batchmeta.worker.subprocesses import set_up_spawned_process

if __name__ == "__mp_main__":
    # The function to run may be defined in the real main module, and is looked up in this one.
    globals().update(set_up_spawned_process())
