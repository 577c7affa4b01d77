"""Execute one notebook for the qnnlab command, and save the result to a separate file.

Usage: execute.py NOTEBOOK RESULT. If a cell fails, RESULT contains the error message
instead, and the exit status is 3. Closing standard input stops the run.
"""

import asyncio
import itertools
import re
import shutil
import sys
import textwrap
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

CELL_FAILED_STATUS = 3
ANSI_COLOR_PATTERN = re.compile(r"\x1b\[[0-9;]*m")


class NotebookError(Exception):
    """A notebook could not be executed; the message is shown to the user."""


def format_cell_error(notebook: Any, index: int, reason: str) -> str:
    """Return the cell's source with line numbers, followed by its last stream output and reason."""
    cell = notebook.cells[index]
    code = [f"{n:4} | {line}" for n, line in enumerate(cell.source.splitlines(), 1)]
    stream_text = "".join(output.text for output in cell.outputs if output.output_type == "stream")
    message = ANSI_COLOR_PATTERN.sub("", "\n".join([*stream_text.splitlines()[-40:], reason.strip()]))
    count = f" (In [{cell.execution_count}])" if cell.execution_count else ""
    return "\n".join([f"cell {index + 1}{count} failed:", *code, "", textwrap.indent(message, "    ")])


def read_notebook(path: Path) -> Any:
    try:
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise NotebookError(f"not a valid notebook: {str(error).splitlines()[0]}") from error
    language = notebook.metadata.get("kernelspec", {}).get("language", "go")
    if language.lower() != "go":
        raise NotebookError(f"the notebook is in {language}, and qnnlab runs Go")
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)  # timestamps of an earlier run
    return notebook


def apply_carriage_returns(text: str) -> str:
    """Keep only the text after the last carriage return of each line, ignoring one that ends the line."""
    return "\n".join(line[line.rfind("\r", 0, -1) + 1 :] for line in text.split("\n"))


def merge_adjacent_streams(outputs: list[Any]) -> list[Any]:
    """Merge adjacent stream outputs of the same name, so the result is independent of message boundaries.

    nbclient's coalesce_streams also merges outputs that are not adjacent, which reorders them.
    """
    merged: list[Any] = []
    nonempty = (output for output in outputs if output.output_type != "stream" or output.text)
    for stream_name, group in itertools.groupby(nonempty, key=lambda output: output.get("name")):
        if stream_name is None:
            merged.extend(group)
        else:
            text = apply_carriage_returns("".join(output.text for output in group))
            merged.append(nbformat.v4.new_output("stream", name=stream_name, text=text))
    return merged


async def execute_notebook(path: Path) -> Any:
    notebook = read_notebook(path)
    started_indexes: list[int] = []
    client = NotebookClient(
        notebook,
        kernel_name="qnn",
        resources={"metadata": {"path": str(path.parent)}},
        record_timing=False,
        store_widget_state=False,
        on_cell_execute=lambda cell, cell_index: started_indexes.append(cell_index),
    )
    task = asyncio.create_task(client.async_execute())
    loop = asyncio.get_running_loop()

    def cancel_execution() -> None:
        loop.remove_reader(sys.stdin)
        task.cancel()
        shutil.rmtree(Path(__file__).parent, ignore_errors=True)  # the session directory, in case qnnlab was killed

    loop.add_reader(sys.stdin, cancel_execution)
    try:
        await task
    except CellExecutionError as error:
        raise NotebookError(format_cell_error(notebook, started_indexes[-1], error.evalue)) from error
    except RuntimeError as error:  # the kernel exited or failed to start
        if not started_indexes:
            raise NotebookError(str(error)) from error
        raise NotebookError(format_cell_error(notebook, started_indexes[-1], str(error))) from error
    # Merge only after the last cell: nbclient applies display updates by output index.
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = merge_adjacent_streams(cell.outputs)
    return notebook


def main() -> None:
    source, result = map(Path, sys.argv[1:])
    try:
        nbformat.write(asyncio.run(execute_notebook(source)), result)
    except NotebookError as error:
        result.write_text(str(error), encoding="utf-8")
        sys.exit(CELL_FAILED_STATUS)


if __name__ == "__main__":
    main()
