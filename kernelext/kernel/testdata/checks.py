"""Checks of the kernel through a real Jupyter client. kernel_test.go calls each."""

import contextlib
import json
import os
import platform
import re
import shutil
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from client import TIMEOUT, Notebook
from jupyter_client.manager import KernelManager


def check_notebook(name: str) -> None:
    """Runs cells that are separated by lines of ----. A first line "// id: NAME" gives a cell's ID.

    A cell may end with what it must give: "=>" all its output, "~>" a part of
    that, whether or not it fails, or "!>" a part of its error.
    """
    failures = []
    with Notebook() as n:
        for cell in Path(__file__).with_name("notebooks").joinpath(name + ".txt").read_text().split("\n----\n"):
            code, sign, expected = [*re.split(r"\n([=~!]>)", cell), "", ""][:3]
            cell_id = re.match(r"(?:// id: (\w+))?", code)
            r, expected = n.run_cell(code, cell_id and cell_id[1] or ""), expected.strip()
            echo = [m["content"]["code"] for m in r.messages if m["msg_type"] == "execute_input"]
            passed = {
                "": r.status == "ok",
                "=>": r.status == "ok" and r.text == expected,
                "~>": expected in r.text,
                "!>": r.status == "error" and expected in r.error,
            }[sign]
            if not passed or echo != [code]:
                failures.append(f"{cell}\n... gave {r.status}: {r.text!r} {r.error!r}")
    assert not failures, "\n\n" + "\n\n".join(failures)


def check_gonb_notebooks(source: str) -> None:
    """Runs those of GoNB's own test notebooks that need neither a browser nor the network."""
    for name, expected in {
        "hello": "Got x=13",
        "init": "init: v1\nDone",
        "vartuple": "c=1.5",
        "capture": "# Ping\n# Pong",
        "bash_script": "hello",
        "writefile": "Cell contents appended",
    }.items():
        cells = json.loads(Path(source, "examples", "tests", name + ".ipynb").read_text())["cells"]
        with Notebook(env=os.environ | {"TEST_DIR": f"{Path.cwd()}/", "GOCOVERDIR": str(Path.cwd())}) as n:
            # Coverage builds compile every package again.
            sources = [re.sub("%goflags .*", "", "".join(c["source"])) for c in cells if c["cell_type"] == "code"]
            results = [n.run_cell(code) for code in sources]
        assert all(r.status == "ok" for r in results), (name, [r.error for r in results])
        assert any(expected in r.text for r in results), (name, [r.text for r in results])


def check_queue() -> None:
    with Notebook() as n:
        for failing in ["panic(x)", "x :="]:
            requests = [n.send_cell(code) for code in ["x := 1", failing, "x = 2", "x = 3"]]
            assert [n.wait_for_result(r).status for r in requests] == ["ok", "error", "aborted", "aborted"]
            n.expect_text("x", "1")
        requests = [n.client.execute(code, stop_on_error=False) for code in ["x :=", "x"]]
        assert [n.wait_for_result(r).status for r in requests] == ["error", "ok"]

        silent = n.run_cell("x = 5\nfmt.Println(x)\nx", silent=True)
        assert [m["msg_type"] for m in silent.messages] == ["status", "status"], silent
        assert n.run_cell("x").reply["execution_count"] == silent.reply["execution_count"] + 1
        n.expect_text("x", "5")


def check_assist() -> None:
    def list_completions(n: Notebook, text: str) -> list[str]:
        code, cursor = text.replace("‸", ""), text.index("‸")
        reply = n.wait_for_result(n.client.complete(code, cursor)).reply
        return [code[: reply["cursor_start"]] + match + code[reply["cursor_end"] :] for match in reply["matches"]]

    def get_help(n: Notebook, text: str) -> str:
        return str(
            n.wait_for_result(n.client.inspect(text.replace("‸", ""), text.index("‸")))
            .reply["data"]
            .get("text/markdown")
        )

    with Notebook() as n:
        n.expect_text(
            "// twice doubles n.\nfunc twice(n int) int { return 2 * n }\ndata := &qnn.Dataset{}\nmax := 1", ""
        )
        for text, expected in [
            ("data.Fea‸", "data.Features"),
            ("data.‸", "data.Split"),
            ('s := "😀é"; twi‸(1)', 's := "😀é"; twice(1)'),
            ("%env A b\nif true {\n\tShow(strings.ToUp‸", "%env A b\nif true {\n\tShow(strings.ToUpper"),
            ("qnn.Dataset{Cla‸", "qnn.Dataset{Classes"),
            ("datas‸", "datasets"),
            ("nn.Config{Steps: 1, hid‸}", "nn.Config{Steps: 1, Hidden}"),
            ("ma‸", "max"),
            ("func f() { data.Cou‸ }", "func f() { data.Counts }"),
            ("%%\nfresh := 1\nfre‸", "%%\nfresh := 1\nfresh"),
        ]:
            assert expected in list_completions(n, text), (text, list_completions(n, text))
        assert list_completions(n, "!ls da‸") == []
        assert "var data *qnn.Dataset" in get_help(n, '_ = "😀"; da‸ta')
        assert "twice doubles n" in get_help(n, "twice(1, ‸")
        assert "number of rows in each class" in get_help(n, "data.Counts‸")
        for text in ["nn.Config{}.Pat‸ience", "nn.Config{Pat‸ience: 1}", "nn.Config{Steps: 1, Patience‸"]:
            assert "Early stopping" in get_help(n, text), get_help(n, text)
        n.expect_text("twice(max)", "2")


def check_signature() -> None:
    with Notebook() as n:
        n.expect_text("x := 1", "")
        session, socket = n.client.session, n.client.shell_channel.socket
        frames = session.serialize(session.msg("execute_request", {"code": "x = 2"}))
        frames[-1] = frames[-1].replace(b"2", b"3")
        socket.send_multipart(frames)
        socket.send_multipart([b"not a message"])
        n.expect_text("x", "1")


def check_direct_build() -> None:
    """Cells are built without go build where that gives the same program, and with the go command's settings."""
    # Only go build records the path of the main package.
    probe = 'info := Must(buildinfo.ReadFile(Must(os.Executable())))\ninfo.Path == ""'
    direct = str(sys.platform == "linux").lower()
    with Notebook(env=os.environ | {"GOENV": str(Path("go.env").absolute())}) as n:
        n.expect_text('import "debug/buildinfo"\n' + probe, direct)
        setting = {"x86_64": "GOAMD64=v2"}.get(platform.machine(), "GOARM64=v8.1")
        n.expect_text(f"!go env -w {setting}", "")
        n.expect_text(probe, direct)
        n.expect_text("!*go mod edit -godebug=panicnil=1", "")
        n.expect_text(probe, "false")
        n.expect_text("func() { defer func() { fmt.Println(recover()) }(); panic(nil) }()", "<nil>")


def wait_until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def list_descendants(pid: int) -> list[int]:
    """Returns pid and then its descendants."""
    lines = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True).splitlines()
    found = [pid]
    for parent in found:
        found += [int(line.split()[0]) for line in lines if int(line.split()[1]) == parent]
    return found


def check_jupyter_run() -> None:
    Path("file.go").write_text("x := 6\nfmt.Println(7 * x)\n")
    command = [sys.executable, "-m", "jupyter_client.runapp", "--kernel=qnn", "file.go"]
    assert subprocess.check_output(command, text=True, timeout=TIMEOUT) == "42\n"


def check_lifetime(library: str, tmpdir: str) -> None:
    """Three kernels, on a copy of the library whose path has spaces."""
    temp, copy = Path(tmpdir), Path("a library's copy").absolute()
    shutil.copytree(Path(library, "kernelext", "nb"), copy / "kernelext" / "nb")
    shutil.copytree(Path(library, "internal"), copy / "internal")
    shutil.copytree(Path(library, "qnn"), copy / "qnn")
    for name in ["go.mod", "go.sum"]:
        shutil.copy(Path(library, name), copy)
    edited = copy / "qnn" / "edited" / "edited.go"
    edited.parent.mkdir()
    edited.write_text("package edited\n\nfunc F() int { return 1 }\n")
    stale = temp / "qnnlab-kernel-1" / "variables"
    stale.mkdir(parents=True)

    def start_kernel() -> Notebook:
        manager = KernelManager(kernel_name="qnn")
        assert manager.kernel_spec
        argv = manager.kernel_spec.argv
        argv[argv.index("--source") + 1] = str(copy)
        return Notebook(manager, env=os.environ | {"TMPDIR": str(temp)})

    def is_alive(group: str) -> bool:
        lines = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat="], text=True).splitlines()
        return any(line.split()[0] == group and "Z" not in line for line in lines)

    with start_kernel() as a, start_kernel() as b, start_kernel() as c:
        a.expect_text('import "github.com/qnnlab/qnnlab/qnn/edited"\nx := edited.F()', "")
        b.expect_text("x := 2", "")
        edited.write_text('package edited\n\nfunc F() string { return "new" }\n')
        a.expect_text("y := edited.F()\nfmt.Println(x, y)", "1 new")
        b.expect_text("x", "2")
        assert not stale.exists()
        assert [stat.S_IMODE(d.stat().st_mode) for d in temp.iterdir()] == [0o700] * 3

        a.manager.restart_kernel()
        a.client.wait_for_ready(TIMEOUT)
        assert "undefined: x" in a.run_cell("x").error

        groups, kernel_pid = [], int(c.run_cell("os.Getppid()").text)
        for n in (a, b, c):
            groups.append(n.run_cell("!sleep 600 >/dev/null 2>&1 & echo $$").text)
            request = n.send_cell(
                "signal.Ignore(os.Interrupt, syscall.SIGTERM)\nfmt.Println(syscall.Getpgrp())\ntime.Sleep(time.Hour)"
            )
            n.wait_for_output(request, "stream")
            groups.append(n.published[-1]["content"]["text"].strip())
        assert all(is_alive(group) for group in groups)
        b.manager.signal_kernel(signal.SIGKILL)
        for pid in reversed(list_descendants(kernel_pid)):  # as VS Code ends a kernel
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
    assert wait_until(lambda: not any(temp.iterdir())), list(temp.iterdir())
    assert wait_until(lambda: not any(is_alive(group) for group in groups))
