"""Real dbt without the seconds that its imports take. Run by the Python of dbt's environment.

It writes a program called `dbt` into the folder that is its argument, prints a line, and serves
until its input ends. Each call is a fresh fork that takes over the caller's arguments, folder,
environment and standard streams. faketime's offset comes with the environment, given that the
server runs under faketime with FAKETIME_NO_CACHE. Signals to the caller do not reach the fork.
"""

import gc
import importlib
import json
import os
import select
import shutil
import socket
import sys
from pathlib import Path

FOLDER = Path(sys.argv[1])
ADDRESS = str(FOLDER / "socket")
# Not DuckDB's adapter: importing it starts threads, which a fork would lose.
MODULES = "dbt.cli.main", "dbt.adapters.postgres", "dbt.task.run"
CLIENT = f"""#!{sys.executable} -IS
import json, os, socket, sys
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
    server.connect({ADDRESS!r})
    call = json.dumps([sys.argv, os.getcwd(), dict(os.environ)])
    socket.send_fds(server, [call.encode()], [0, 1, 2])
    sys.exit(int(server.recv(16)))
"""


def become(call, streams):
    sys.argv, folder, variables = json.loads(call)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update({"FAKETIME": "+0", **variables})
    sys.path[:0] = filter(None, variables.get("PYTHONPATH", "").split(os.pathsep))
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)


def serve(listener):
    """Returns True in each fork, and False in the server at the end."""
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as caller:
            call, streams, *_ = socket.recv_fds(caller, 1 << 20, 3)
            if (child := os.fork()) == 0:
                become(call, streams)
                return True
            for stream in streams:
                os.close(stream)
            caller.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    return False


gc.disable()  # A fork's life is short, and a search for garbage would copy every page.
for module in MODULES:
    importlib.import_module(module)
gc.freeze()  # Python searches once more as it exits.

(FOLDER / "dbt").write_text(CLIENT)
(FOLDER / "dbt").chmod(0o755)
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
    listener.bind(ADDRESS)
    listener.listen()
    print("ready", flush=True)
    is_fork = serve(listener)
if is_fork:
    sys.exit(sys.modules["dbt.cli.main"].cli())
shutil.rmtree(FOLDER)
