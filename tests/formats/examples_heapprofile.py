"""A profile in the form that V8's sampling heap profiler writes."""

import json


def node(name, size, *children):
    call = {"functionName": name, "url": "" if name == "(root)" else "app.js", "lineNumber": -1}
    return {"callFrame": call, "selfSize": size, "children": children}


PROFILE = {"head": node("(root)", 0, node("load", 64, node("parse", 512)), node("", 8))}


def seeds():
    return [json.dumps(PROFILE).encode()]
