import pytest

from framescope.core.formats import registry
from framescope.core.formats.feed import Feed
from framescope.core.formats.limits import CaptureError
from framescope.link.followed_file import FollowedFile
from harness.runs import simulated_run


@pytest.fixture(scope="module")
def run():
    return simulated_run(1)


@pytest.fixture(scope="module")
def data(run):
    return b"".join(registry.encoder_for(".fscope")(Feed.of(run, spans=5000)))


def test_it_shows_each_chunk_once_that_is_whole(tmp_path, run, data):
    source, counts = FollowedFile(str(path := tmp_path / "run.fscope")), set()
    assert not source.receive() and "Waiting" in source.status
    with path.open("wb", buffering=0) as file:
        for start in range(0, len(data), 333):
            file.write(data[start : start + 333])
            source.receive()
            assert source.latest().frames == run.frames[: source.frame_count]
            counts.add(source.frame_count)
    assert len(counts) > 5 and not source.is_live and not source.problem
    assert source.held.frames == run.frames


def test_it_follows_the_stream_that_is_to_replace_an_older_file(tmp_path, run, data):
    simulated_run(2).save(path := tmp_path / "run.fscope")
    (partial := tmp_path / "run.partial.fscope").write_bytes(data[: len(data) // 2])
    source = FollowedFile(str(path))
    assert source.receive() and source.is_live
    partial.write_bytes(data)
    partial.replace(path)
    source.receive()
    assert source.receive() and source.held.frames == run.frames


@pytest.mark.parametrize(("rest", "why"), [(None, "replaced"), (b"x" * 2000, "damaged")])
def test_what_was_read_stays_if_the_file_goes_wrong(tmp_path, run, rest, why):
    head, chunk, *_ = registry.encoder_for(".fscope")(Feed.of(run, spans=5000))
    (path := tmp_path / "run.fscope").write_bytes(head + chunk)
    source = FollowedFile(str(path))
    source.receive()
    path.write_bytes(head + chunk + rest if rest else head)
    assert source.receive() and why in source.status
    assert len(source.held) > 10


def test_other_files_are_refused(tmp_path):
    for name, why in (("a.json", "only an .fscope"), ("nowhere/a.fscope", "folder")):
        with pytest.raises(CaptureError, match=why):
            FollowedFile(str(tmp_path / name))
    (path := tmp_path / "a.fscope").write_text("[]")
    (source := FollowedFile(str(path))).receive()
    assert "no .fscope file" in source.problem
