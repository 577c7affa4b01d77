"""A notebook's view of a kernel, through jupyter_client."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from jupyter_client.manager import KernelManager

TIMEOUT = 300

Message = dict[str, Any]


@dataclass
class Result:
    """The reply to a request, and the messages that it published."""

    reply: dict[str, Any]
    messages: list[Message] = field(default_factory=list)

    @property
    def status(self) -> str:
        return str(self.reply["status"])

    @property
    def error(self) -> str:
        return str(self.reply.get("evalue", ""))

    @property
    def text(self) -> str:
        """The printed text and the text of the displays, in order."""
        parts = []
        for m in self.messages:
            if m["msg_type"] == "stream":
                parts.append(m["content"]["text"])
            elif m["msg_type"] == "display_data" and "text/plain" in m["content"]["data"]:
                parts.append(m["content"]["data"]["text/plain"] + "\n")
        return "".join(parts).strip()


class Notebook:
    """A running kernel."""

    def __init__(self, manager: KernelManager | None = None, **launch: Any) -> None:
        self.manager = manager or KernelManager(kernel_name="qnn")
        self.manager.start_kernel(**launch)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(TIMEOUT)
        self.published: list[Message] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel()

    def send_message(self, kind: str, content: dict[str, Any], metadata: dict[str, Any] | None = None) -> str:
        message = self.client.session.msg(kind, content, metadata=metadata)
        self.client.shell_channel.send(message)
        return str(message["header"]["msg_id"])

    def send_cell(self, code: str, cell_id: str = "", **options: bool) -> str:
        content = {"code": code, "silent": False, "store_history": True, "allow_stdin": True, **options}
        return self.send_message("execute_request", content, {"cellId": cell_id})

    def wait_for_message(self, matches: Callable[[Message], bool]) -> Message:
        """Returns the first matching message that no Result has taken."""
        found = next(filter(matches, self.published), None)
        while found is None:
            self.published.append(self.client.get_iopub_msg(timeout=TIMEOUT))
            found = self.published[-1] if matches(self.published[-1]) else None
        return found

    def wait_for_output(self, request: str, kind: str, **content: str) -> None:
        """Waits until request has published a message whose fields contain the given text."""
        self.wait_for_message(
            lambda m: (
                m["parent_header"].get("msg_id") == request
                and m["msg_type"] == kind
                and all(text in str(m["content"][key]) for key, text in content.items())
            )
        )

    def wait_for_result(self, request: str) -> Result:
        reply = self.client.get_shell_msg(timeout=TIMEOUT)
        while reply["parent_header"]["msg_id"] != request:
            assert reply["msg_type"] == "kernel_info_reply", reply
            reply = self.client.get_shell_msg(timeout=TIMEOUT)
        self.wait_for_output(request, "status", execution_state="idle")
        messages, self.published = self.published, []
        result = Result(reply["content"])
        for m in messages:
            (result.messages if m["parent_header"].get("msg_id") == request else self.published).append(m)
        return result

    def run_cell(self, code: str, cell_id: str = "", **options: bool) -> Result:
        return self.wait_for_result(self.send_cell(code, cell_id, **options))

    def expect_text(self, code: str, expected: str) -> None:
        result = self.run_cell(code)
        assert (result.status, result.text) == ("ok", expected), (code, result.text, result.reply)

    def measure_seconds(self, code: str) -> float:
        start = time.perf_counter()
        result = self.run_cell(code)
        assert result.status == "ok", (code, result.reply)
        return time.perf_counter() - start
