from benchmarks import __main__ as runner


def test_recording_a_table_touches_only_its_own_slot(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "ROOT", tmp_path)
    page = tmp_path / "docs" / "page.md"
    page.parent.mkdir()
    rest = "\nprose\n<!-- benchmark: b -->\n<!-- end -->\n"
    page.write_text("<!-- benchmark: a -->\n<!-- end -->" + rest)
    for text in ("old", r"new \1"):
        runner.record("a", text)
        assert page.read_text() == f"<!-- benchmark: a -->\n\n{text}\n\n<!-- end -->" + rest
