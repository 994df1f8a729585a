"""What a release offered, and what it recorded, goes on working."""

import pytest

from interface import HERE, interface


def test_every_released_flag_and_field_is_still_there(tokay):
    released, found = set((HERE / "interface.txt").read_text().splitlines()), interface(tokay.path)
    assert sorted(released - found) == []
    assert sorted(found - released) == [], "list what is new: see interface.py"


@pytest.mark.parametrize(
    "recording", sorted((HERE / "recordings").glob("*.tokay")), ids=lambda path: path.stem
)
def test_a_real_recording_of_each_version_opens_whole(tokay, recording):
    """Each was written by `tokay record`, and the text beside it by that release's reports."""
    assert tokay.json("info", recording)["complete"]
    stacks = tokay.run(
        "export", recording, "--state=all", "--by=state", "--to=folded", "-o-"
    ).stdout
    markers = "".join(
        f"{marker['name']} {marker['thread']} {marker['start_ms']} {marker['end_ms']}\n"
        for marker in tokay.json("markers", recording)["markers"]
    )
    assert sorted(stacks.splitlines()) == sorted(
        recording.with_suffix(".folded").read_text().splitlines()
    )
    assert markers == recording.with_suffix(".markers").read_text()
