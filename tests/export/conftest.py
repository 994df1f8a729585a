"""Ways to write a profile, export it, and see its costs."""

import json

import pytest


class Work:
    def __init__(self, tokay, folder):
        self.tokay = tokay
        self.folder = folder

    def write(self, content, name="profile"):
        content = json.dumps(content) if isinstance(content, dict) else content
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def export(self, path, to, *flags):
        out = self.folder / f"out-{to}"
        self.tokay.run("export", path, "--to", to, "-o", out, *flags)
        return out

    def costs(self, path, *flags):
        """The self cost of each path, as in folded stacks."""
        names, costs = [], {}
        for node in self.tokay.json("tree", path, *flags)["nodes"]:
            names[node["depth"] :] = [node["name"]]
            if node["self"]:
                costs[";".join(names)] = costs.get(";".join(names), 0) + node["self"]
        return costs


@pytest.fixture
def work(tokay, tmp_path):
    return Work(tokay, tmp_path)
