"""Serve JupyterLab for the qnnlab command, until standard input closes."""

import argparse
import contextlib
import fcntl
import json
import os
import secrets
import shutil
import signal
import sys
import threading
from pathlib import Path
from urllib.parse import quote

from jupyterlab.labapp import LabApp

SESSION_DIRECTORY = Path(__file__).parent


def stop_on_stdin_eof() -> None:
    os.read(0, 1)
    shutil.rmtree(SESSION_DIRECTORY, ignore_errors=True)  # in case qnnlab was killed
    os.kill(os.getpid(), signal.SIGTERM)


def write_default_settings() -> None:
    """Enable line wrapping in code cells, and disable JupyterLab's news prompt."""
    defaults = {
        "@jupyterlab/notebook-extension:tracker": {"codeCellConfig": {"lineWrap": True}},
        "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
    }
    overrides = SESSION_DIRECTORY / "labconfig" / "default_setting_overrides.json"
    overrides.parent.mkdir()
    overrides.write_text(json.dumps(defaults))
    config_directories = os.environ.get("JUPYTER_CONFIG_PATH"), str(SESSION_DIRECTORY)
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, config_directories))


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in "--dir", "--open", "--ip", "--port":
        parser.add_argument(name, required=True)
    parser.add_argument("--no-browser", action="store_true")
    args = parser.parse_args()

    # Settings given as arguments override the user's configuration files. They are
    # passed in-process, so the token does not appear in the process list.
    token = os.environ.get("JUPYTER_TOKEN") or secrets.token_hex(24)
    settings = {
        "IdentityProvider.token": token,
        "ServerApp.ip": args.ip,
        "ServerApp.port": args.port,
        "ServerApp.root_dir": args.dir,
        "ServerApp.allow_root": True,
        "ServerApp.log_level": "WARN",
        "LabApp.log_level": "WARN",
        "MappingKernelManager.default_kernel_name": "qnn",
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LanguageServerManager.autodetect": False,  # detection would start R and Node
    }
    notebook = args.open or "start.ipynb"
    if Path(args.dir, notebook).is_file():
        settings["LabApp.default_url"] = "/lab/tree/" + quote(notebook)
    argv = [f"--{name}={value}" for name, value in settings.items()]
    # With no display, Python would open a text browser, which cannot run JupyterLab.
    can_browse = sys.platform == "darwin" or any(map(os.environ.get, ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"]))
    if args.no_browser or not can_browse:
        argv.append("--no-browser")

    write_default_settings()
    os.chdir(args.dir)
    threading.Thread(target=stop_on_stdin_eof, daemon=True).start()

    # Jupyter selects a free port some time before it binds it, so a lock serializes
    # concurrent server starts, if the file system supports locks.
    lock_descriptor = os.open(sys.prefix, os.O_RDONLY)
    with contextlib.suppress(OSError):
        fcntl.flock(lock_descriptor, fcntl.LOCK_EX)
    server = LabApp.initialize_server(argv=argv)

    def print_server_url() -> None:
        os.close(lock_descriptor)
        host = "127.0.0.1" if args.ip == "0.0.0.0" else f"[{args.ip}]" if ":" in args.ip else args.ip
        scheme = "https" if server.certfile else "http"
        url = f"{scheme}://{host}:{server.port}{server.default_url}?token={quote(token, safe='')}"
        print(f"\nJupyterLab is serving {args.dir} at\n\n    {url}\n\nCtrl-C stops it.", flush=True)

    server.io_loop.add_callback(print_server_url)  # runs once the server is listening
    server.start()


if __name__ == "__main__":
    main()
