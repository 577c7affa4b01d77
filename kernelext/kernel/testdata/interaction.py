"""Checks of output, input, Stop and widgets through a real Jupyter client."""

from checks import wait_until
from client import TIMEOUT, Message, Notebook, Result


def check_output() -> None:
    with Notebook() as n:
        n.expect_text("for i := range 3 { fmt.Println(2*i + 1); Show(2*i + 2) }", "1\n2\n3\n4\n5\n6")

        result = n.run_cell('for i := range 10000 { fmt.Println(i); time.Sleep(50 * time.Microsecond) }\npanic("end")')
        assert result.text.split() == [str(i) for i in range(10000)]
        assert "panic: end" in result.error
        assert len(result.messages) < 1000

        text = "é漢😀" * 100_000
        n.expect_text('os.WriteFile("long.txt", []byte(strings.Repeat("é漢😀", 100_000)), 0o600)', "")
        n.expect_text('fmt.Print(string(Must(os.ReadFile("long.txt"))))', text)
        n.expect_text("!cat long.txt", text)

        result = n.run_cell(
            'for range 200_000 { fmt.Println(strings.Repeat("x", 999)) }\nfmt.Println("last")\nkept := 1\n"value"'
        )
        assert result.status == "ok"
        assert 4 << 20 < len(result.text) < 5 << 20
        assert all(part in result.text for part in ["4 MB, which is the limit", "last", "value"])
        n.expect_text("kept", "1")


def check_input() -> None:
    def wait_for_prompt(n: Notebook, request: str) -> None:
        """Skips the prompts of earlier cells: %with_inputs repeats its own until the command ends."""
        while n.client.get_stdin_msg(timeout=TIMEOUT)["parent_header"]["msg_id"] != request:
            pass

    def answer_prompts(n: Notebook, code: str, *lines: str) -> str:
        request = n.send_cell(code)
        for line in lines:
            wait_for_prompt(n, request)
            n.client.input(line)
        result = n.wait_for_result(request)
        assert result.status == "ok", result.reply
        return result.text

    with Notebook() as n:
        assert answer_prompts(n, "%with_inputs\n!read word; echo got $word", "typed") == "got typed"
        assert answer_prompts(n, "var a, b, c int\nfmt.Scan(&a, &b)\nfmt.Scanln(&c)\na + b + c", "1 2", "3") == "6"
        lines = "for s := bufio.NewScanner(os.Stdin); s.Scan(); { fmt.Println(len(s.Text())) }"
        assert answer_prompts(n, lines, "ab", "", "\x04") == "2\n0"
        assert answer_prompts(n, 'gonbui.RequestInput("Number:", false)\nfmt.Scan(&a)\na', "9") == "9"
        assert "end of file" in answer_prompts(n, 'cmd := exec.Command("cat")\ncmd.Stdin = os.Stdin\ncmd.Run()')

        result = n.run_cell("fmt.Scan(&a)", allow_stdin=False)
        assert "no input box" in result.text
        assert "EOF" in result.error

        request = n.send_cell("fmt.Scan(&a)")
        wait_for_prompt(n, request)
        n.manager.interrupt_kernel()
        assert n.wait_for_result(request).reply["ename"] == "Interrupted"
        n.client.input("too late")
        n.expect_text("a", "9")


def interrupt_cell(n: Notebook, code: str) -> Result:
    """Presses Stop once the cell has printed "started"."""
    request, queued = n.send_cell(code), n.send_cell("kept = 3")
    n.wait_for_output(request, "stream", text="started")
    n.manager.interrupt_kernel()
    result = n.wait_for_result(request)
    assert result.reply["ename"] == "Interrupted", result
    assert n.wait_for_result(queued).status == "aborted"
    return result


def check_stop() -> None:
    with Notebook() as n:
        n.client.control_channel.send(n.client.session.msg("interrupt_request", {}))  # with no cell running
        assert n.client.get_control_msg(timeout=TIMEOUT)["msg_type"] == "interrupt_reply"
        n.expect_text("kept := 1", "")
        for code in [
            'kept = 2\nfmt.Println("started")\nfor {}',
            # It prints inside the loop: a Stop between two statements would keep the variables.
            'kept = 2\n_ = ctx\nfor fmt.Println("started"); ; {}',
            'kept = 2\nsignal.Ignore(os.Interrupt)\nfmt.Println("started")\ntime.Sleep(time.Hour)',
            "!echo started\nkept = 2\ntime.Sleep(time.Hour)",  # while it compiles
            "!echo started; sleep 600; echo done\nkept = 2",
            "%%bash\nsleep 600 &\necho started\nsleep 600\necho done",
            'cmd := exec.Command("sh", "-c", "echo started; sleep 600; echo done")\ncmd.Stdout = os.Stdout\ncmd.Run()',
        ]:
            assert "done" not in interrupt_cell(n, code).text
        n.expect_text("kept", "1")


def check_stopped_fits() -> None:
    with Notebook() as n:
        n.expect_text(
            """func fit(ctx context.Context) (*nn.Model, error) {
                announce := sync.OnceFunc(func() { fmt.Println("started") })
                return nn.Config{Hidden: []int{2}}.Fit(qnn.WithProgress(ctx, func(p qnn.Progress) {
                    if p.Done > 2 { announce(); <-ctx.Done() }
                }), datasets.Wine())
            }
            kept := 1""",
            "",
        )
        compare = "Must(eval.Compare(ctx, datasets.Wine(), eval.Folds{}, nn.Config{}))"
        for code in [
            "models := []*nn.Model{Must(fit(ctx))}\ntime.Sleep(time.Hour)\nkept = 2",
            f"models := []*nn.Model{{Must(fit(ctx))}}\n{compare}\nkept = 2",
            f"var models []*nn.Model\nif true {{ models = append(models, Must(fit(ctx))); {compare}; kept = 2 }}",
            "var models []*nn.Model\nfor range 500 { models = append(models, Must(fit(ctx))) }\nkept = 2",
            "var models []*nn.Model\nfor range 500 { m, _ := fit(ctx); models = append(models, m) }",
            "var models = []*nn.Model{Must(fit(ctx))}\nvar second = Must(fit(ctx))",
            "var models []*nn.Model\nc := make(chan *nn.Model)\n"
            "go func() { for range 3 { c <- Must(fit(ctx)) }; close(c) }()\n"
            "for m := range c { models = append(models, m) }",
            "var models []*nn.Model\nfor range 5 {\n"
            "m := Must(fit(ctx)); time.Sleep(6 * time.Second); models = append(models, m) }",
        ]:
            result = interrupt_cell(n, code)
            assert result.text.count("keeping the best model") == int("Must(fit" in code), result.text
            assert result.error.endswith("were kept."), result.error
            n.expect_text("fmt.Println(len(models), models[0].History().Status, kept)", "1 interrupted 1")

        for code in ["pair := []any{Must(fit(ctx)), Must(fit(ctx))}", f"%%\nMust(fit(ctx))\n{compare}"]:
            n.run_cell("%rm stoppedModel")
            assert "stoppedModel" in interrupt_cell(n, code).error
            n.expect_text("stoppedModel.History().Status", "interrupted")

        request = n.send_cell("if true { kept = 2; Must(fit(ctx)); time.Sleep(time.Hour) }")
        n.wait_for_output(request, "stream", text="started")
        n.manager.interrupt_kernel()
        n.wait_for_output(request, "stream", text="Stop again")
        n.manager.interrupt_kernel()
        assert "changed no variable" in n.wait_for_result(request).error
        n.expect_text("kept", "1")


def check_panels() -> None:
    def find_model(result: Result, name: str) -> str:
        opened = [m["content"] for m in result.messages if m["msg_type"] == "comm_open"]
        return str(next(c["comm_id"] for c in opened if c["data"]["state"]["_model_name"] == name))

    def read_states(n: Notebook) -> dict[str, Message]:
        """Asks for every widget's state, as a page does after a reload."""
        n.send_message("comm_open", {"comm_id": "control", "target_name": "jupyter.widget.control", "data": {}})
        request = n.send_message("comm_msg", {"comm_id": "control", "data": {"method": "request_states"}})
        reply = n.wait_for_message(
            lambda m: m["parent_header"].get("msg_id") == request and m["msg_type"] == "comm_msg"
        )
        return {key: model["state"] for key, model in reply["content"]["data"]["states"].items()}

    def wait_for_text(n: Notebook, result: Result, text: str) -> None:
        view = find_model(result, "HTMLModel")
        assert wait_until(lambda: text in read_states(n)[view]["value"]), (text, read_states(n)[view])

    def move_slider(n: Notebook, label: str, value: int) -> None:
        assert wait_until(lambda: any(s.get("description") == label for s in read_states(n).values()))
        slider = next(key for key, state in read_states(n).items() if state.get("description") == label)
        n.send_message("comm_msg", {"comm_id": slider, "data": {"method": "update", "state": {"value": value}}})

    def format_panel(body: str) -> str:
        return "widget.Interact(ctx, func(ctx context.Context, p *widget.Panel) {\n" + body + "\n})"

    with Notebook() as n:
        n.expect_text("factor := 10", "")
        viewer = format_panel(
            'x := p.Slider("X", 1, 9, 2)\nfmt.Println("printed", x)\np.Show(x * factor)\n<-ctx.Done()'
        )
        first = n.run_cell(viewer, "viewer")
        wait_for_text(n, first, ">20<")
        n.expect_text("factor = 0", "")
        move_slider(n, "X", 7)
        wait_for_text(n, first, ">70<")
        wait_for_text(n, first, "printed 7")

        second = n.run_cell(viewer, "viewer")
        assert find_model(first, "HTMLModel") not in read_states(n)
        wait_for_text(n, second, ">0<")

        editor = n.run_cell(format_panel('factor = p.Slider("Y", 1, 9, 3)\np.Show(factor)') + "\nfactor")
        assert editor.text.endswith("3"), editor.text
        move_slider(n, "Y", 8)
        wait_for_text(n, editor, ">8<")
        n.expect_text("factor", "8")
        wait_for_text(n, editor, "closed when another cell ran")

        # A call that does not return delays no other cell, and loses no finished call.
        body = 'factor = p.Slider("V", 1, 9, 1)\np.Show(factor)\nif factor == 9 { time.Sleep(time.Hour) }'
        blocked = n.run_cell(format_panel(body))
        for value in (4, 9):
            move_slider(n, "V", value)
            wait_for_text(n, blocked, f">{value}<")
        assert n.run_cell("factor").text.endswith("may not match its last settings.\n4")
        request = n.send_cell(format_panel('factor = 6\nfmt.Println("started")\n<-ctx.Done()'))
        n.wait_for_output(request, "stream", text="started")
        queued = n.send_cell("factor")
        assert n.wait_for_result(request).status == "ok"
        assert n.wait_for_result(queued).text.endswith("6")

        exiting = n.run_cell(format_panel('if p.Slider("W", 1, 9, 1) > factor { os.Exit(0) }'))
        n.expect_text("later := 1", "")
        move_slider(n, "W", 9)
        wait_for_text(n, exiting, "process has ended")
        n.expect_text("later", "1")

        opening = 'file := Must(os.CreateTemp("", ""))\ndefer file.Close()\n'
        wait_for_text(n, n.run_cell(opening + format_panel('p.Show(Must(file.WriteString("abc")))')), ">3<")

        assert n.run_cell(format_panel('p.Show(p.Slider("Z", 1, 9, 4))'), allow_stdin=False).text == "Z: 4\n4"
