"""The built-in category rules, on files that have no categories of their own."""


def test_nodes_own_modules_are_runtime_however_deep(opened):
    files = {
        "node:fs": "Runtime",
        "node:internal/modules/cjs/loader": "Runtime",
        "/srv/app/main.js": "Program",
    }
    profile = {
        "shared": {"frames": [{"name": "load", "file": file} for file in files]},
        "profiles": [{"type": "sampled", "unit": "none", "samples": [[0, 1, 2]], "weights": [1]}],
    }
    nodes = opened.report("tree", profile)["nodes"]
    assert {node["file"]: node["category"] for node in nodes} == files
