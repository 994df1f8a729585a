"""The flame graph, in Chromium and as plain shapes."""

import html
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import gecko

SVG = "{http://www.w3.org/2000/svg}"
FLAGS = (
    "--headless --disable-gpu --allow-file-access-from-files --disable-background-networking "
    "--disable-component-update --disable-sync --disable-quic --no-first-run --dump-dom"
)

# Opens the graph in a frame, runs the steps, and leaves their results in the page.
DRIVER = """<!doctype html><iframe width=1000 height=600 src=graph.svg></iframe><pre></pre><script>
onload = () => {
  const view = frames[0], page = view.document, seen = [];
  view.onerror = (message) => seen.push(message);
  const byId = (id) => page.getElementById(id);
  const shapes = () => [...byId("frames").children];
  const width = (shape) => Math.round(parseFloat(shape.getAttribute("width")));
  const widths = () => shapes().map((s) => `${s.textContent}:${width(s)}`).join(" ");
  const mouse = (type, shape) =>
    shape.firstChild.dispatchEvent(new view.MouseEvent(type, { bubbles: true }));
  const named = (name) => shapes().find((s) => s.textContent === name);
  const tip = (shape) => {
    mouse("mousemove", shape);
    return [...byId("tip").children].map((line) => line.textContent);
  };
  const search = (text) => {
    byId("search").value = text;
    byId("search").dispatchEvent(new view.Event("input"));
    return byId("matched").textContent;
  };
  try { STEPS } catch (error) { seen.push(String(error)); }
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


def drive(work, content, steps):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is absent")
    work.export(work.write(content), "svg").rename(work.folder / "graph.svg")
    page = work.write(DRIVER.replace("STEPS", steps), "driver.html")
    flags = FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)
    command = [browser, *flags, f"--user-data-dir={work.folder / 'browser'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=200).stdout
    return json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dom, re.S)[1]))


def test_zoom_search_and_tips(work):
    steps = """
        seen.push(widths(), tip(named("parse")), search("LEX"), search("/^(parse|lex)$/"));
        mouse("click", named("parse"));
        seen.push(widths());
        byId("reset").click();
        seen.push(widths());"""
    content = "main;parse;lex;lex 30\nmain;parse 10\nmain;draw;lex 20\nmain;draw 40\n"
    first, tip, text, pattern, zoomed, reset = drive(work, content, steps)
    assert first == reset
    assert first == "all:100 main:100 draw:60 lex:20 parse:40 lex:30 lex:30"
    assert tip == ["parse", "Total 40 samples · 40.00%", "Self 10 samples · 10.00%"]
    assert (text, pattern) == ("50.00% matched", "60.00% matched")
    assert zoomed == "parse:100 main:100 all:100 lex:75 lex:75"


def test_V4_names_stay_text(work):
    steps = """seen.push(shapes().map((s) => tip(s)[0]), page.querySelectorAll("script").length);"""
    assert drive(work, gecko.of_stacks(gecko.HOSTILE), steps) == [["all", *gecko.HOSTILE], 1]


def test_V1_a_deep_stack_is_walked_by_clicks(work):
    steps = """
        seen.push(page.documentElement.getBoundingClientRect().height);
        mouse("click", named("f398"));
        seen.push(shapes().at(-1).textContent, search("f99999"));"""
    content = ";".join(f"f{i}" for i in range(100000)) + " 1\n"
    height, last, matched = drive(work, content, steps)
    assert height < 10000
    assert (last, matched) == ("f757", "100.00% matched")


def test_the_frames_are_there_without_scripts(work):
    out = work.export(work.write(b"main;b\xff<&> 1\nmain;a 3\n"), "svg")
    shapes = ElementTree.parse(out).find(f"{SVG}svg")
    assert [(s.get("x"), s.get("width"), s.findtext(f"{SVG}title")) for s in shapes] == [
        ("0.0000%", "100.0000%", "all (4 samples, 100.00%)"),
        ("0.0000%", "100.0000%", "main (4 samples, 100.00%)"),
        ("0.0000%", "75.0000%", "a (3 samples, 75.00%)"),
        ("75.0000%", "25.0000%", "b\ufffd<&> (1 samples, 25.00%)"),
    ]
