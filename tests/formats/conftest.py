"""Ways to write a profile, and to see what tokay makes of it."""

import json

import pytest


class Opener:
    def __init__(self, tokay, folder):
        self.tokay = tokay
        self.path = folder / "profile"

    def write(self, content):
        if isinstance(content, str):
            content = content.encode()
        self.path.write_bytes(
            content if isinstance(content, bytes) else json.dumps(content).encode()
        )
        return self.path

    def report(self, command, content, *flags):
        return self.tokay.json(command, self.write(content), *flags)

    def stacks(self, content, *flags):
        """The self cost of each path, as in folded stacks."""
        path, costs = [], {}
        for node in self.report("tree", content, *flags)["nodes"]:
            path[node["depth"] :] = [node["name"]]
            if node["self"]:
                costs[";".join(path)] = costs.get(";".join(path), 0) + node["self"]
        return costs

    def markers(self, content, *flags):
        found = self.report("markers", content, *flags)["markers"]
        return sorted((m["name"], m["start_ms"], m["end_ms"], m["text"]) for m in found)

    def exported(self, content, *flags):
        out = self.path.with_name("out.json")
        self.tokay.run("export", self.write(content), "--to=firefox", "-o", out, *flags)
        return json.loads(out.read_text())

    def refusal(self, content):
        done = self.tokay.run("top", self.write(content), status=1)
        assert done.stderr.startswith(f"tokay: {self.path}: ")
        assert done.stderr.count("\n") == 1
        return done.stderr


@pytest.fixture
def opened(tokay, tmp_path):
    return Opener(tokay, tmp_path)
