"""The promises that need OpenGL."""

import re
import struct

import pytest

import framescope as fs

from .public import STATISTICS, events, framescope, names, python, read_json, write

pytestmark = pytest.mark.usefixtures("display")

WINDOW = """
    import glfw
    from OpenGL import GL
    import framescope as fs

    glfw.init()
    window = glfw.create_window(640, 400, "game", None, None)
    glfw.make_context_current(window)
"""
GPU = f"""
    assert fs.latest_gpu_report() is None
    fs.attach(overlay="off", gpu_timer="timestamp", gpu_counters=["samples"], gpu_latency=4)
    depth = lambda: int(GL.glGetIntegerv(GL.GL_DEBUG_GROUP_STACK_DEPTH))
    stop = fs.debug_groups()
    with fs.gpu_scope("grouped"):
        assert depth() == 2
    stop()
    with fs.gpu_scope("ungrouped"):
        assert depth() == 1
    glfw.swap_buffers(window)
    with fs.gpu_scope(name="scene"), fs.gpu_scope("sky"):
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    report = fs.finish_gpu()

    assert isinstance(report, fs.GpuReport) and report.frame == 1 and report.frame_ms > 0
    assert report.busy_ms >= 0 and report.idle_ms >= 0 and isinstance(report.warning, str)
    assert set(report.statistics) >= set({STATISTICS}) and report.statistics["clears"] == 1
    (scene,) = (span for span in report.spans if span.name == "scene")
    (sky,) = scene.children
    assert isinstance(sky, fs.GpuSpan) and (sky.name, sky.queue) == ("sky", "GPU")
    assert "sky" in open(sky.file).readlines()[sky.line - 1]
    assert scene.start_ms <= sky.start_ms and 0 <= sky.duration_ms <= scene.duration_ms
    assert isinstance(sky.delay_ms, float)
    assert sky.statistics["clears"] == 1
    assert any("samples" in key for key in scene.statistics), scene.statistics
    assert "scene" in str(report) and "sky" in str(report)
    assert fs.latest_gpu_report().frame == 1
    assert [each.frame for each in fs.gpu_reports()] == [0, 1] and fs.gpu_reports() == []
"""
OVERLAY = """
    overlay = fs.Overlay(
        mode="hud", history=4, budget_ms=25, gpu_latency=2, mode_key="F1", pause_key="F2"
    )

    def play():
        for _ in range(5):
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
            overlay.draw(framebuffer_size=(640, 400), window_size=(320, 200))
            pixels = GL.glReadPixels(0, 0, 640, 400, GL.GL_RGB, GL.GL_UNSIGNED_BYTE)
            fs.frame()
        return any(bytes(pixels))

    def press(name):
        return overlay.key(name=name, down=True) and overlay.key(name=name, down=False)

    def is_paused():
        "Only a paused view takes the arrow keys."
        return press("left") or overlay.key("left", False)

    assert overlay.mode == "hud" and play()
    assert press("F1") and overlay.mode == "hidden" and not play()
    assert not press("F3") and not overlay.mouse_move(x=160, y=10)
    overlay.mode = "full"
    assert play() and overlay.mouse_move(x=160, y=10)
    assert not is_paused()
    fs.pause()
    assert is_paused()
    fs.resume()
    assert not is_paused()
    assert press("F2") and is_paused()
    assert overlay.mouse_wheel(right=0, up=1)
    for button in ("left", "right", "middle"):
        assert overlay.mouse_button(button=button, down=True)
        assert overlay.mouse_button(button=button, down=False)
    overlay.mouse_leave()
    assert not overlay.mouse_wheel(0, 1) and not overlay.text(characters="a")
    overlay.close()
    assert len(fs.snapshot()) == 4
    fs.snapshot().save("out.json")
"""
PANELS = """
    from imgui_bundle import imgui
    import framescope as fs

    imgui.create_context()
    io = imgui.get_io()
    io.display_size = (800, 600)
    io.backend_flags |= imgui.BackendFlags_.renderer_has_textures
    for _ in range(3):
        imgui.new_frame()
        fs.draw_panels()
        imgui.render()
        fs.frame()
    print(imgui.get_draw_data().total_vtx_count)
"""


def test_gpu_reports(tmp_path):
    done = python(write(tmp_path / "game.py", WINDOW, GPU), cwd=tmp_path)
    assert "failed" not in done.stderr


def test_the_overlay_of_another_engine(tmp_path):
    python(write(tmp_path / "game.py", WINDOW, OVERLAY), cwd=tmp_path)
    assert read_json(tmp_path / "out.json")["otherData"]["budget_ns"] == 25_000_000


def test_panels_in_the_games_own_imgui_frame(tmp_path):
    assert int(python(write(tmp_path / "game.py", PANELS), cwd=tmp_path).stdout) > 100


@pytest.mark.not_under_wine("wgpu's DLL does not load")
def test_a_gpu_scope_takes_a_wgpu_encoder(tmp_path):
    game = """
        import framescope as fs
        fs.attach(overlay="off")
        import wgpu

        device = wgpu.gpu.request_adapter_sync().request_device_sync()
        encoder = device.create_command_encoder()
        with fs.gpu_scope("compute", encoder=encoder):
            encoder.begin_compute_pass().end()
        device.queue.submit([encoder.finish()])
        print([span.name for span in fs.finish_gpu().spans])
    """
    assert "compute" in python(write(tmp_path / "game.py", game), cwd=tmp_path).stdout


def test_run_without_automatic_gpu_spans_reads_the_settings_file(tmp_path):
    loop = """
        while not glfw.window_should_close(window):
            with fs.gpu_scope("scene"):
                GL.glClear(GL.GL_COLOR_BUFFER_BIT)
            glfw.swap_buffers(window)
            glfw.poll_events()
    """
    (tmp_path / "framescope").mkdir()
    settings = write(tmp_path / "framescope" / "settings.json", "not JSON")
    game = write(tmp_path / "game.py", WINDOW, loop)
    options = ["--overlay=hud", "--no-auto-gpu", "--gpu-timer=elapsed", "--frames=5"]
    done = framescope(
        "run", *options, "--save=out.json", game, cwd=tmp_path, XDG_CONFIG_HOME=str(tmp_path)
    )
    assert str(settings) in done.stderr
    trace = read_json(tmp_path / "out.json")
    assert "scene" in names(trace, "gpu")
    assert not any(each["args"].get("clears") for each in events(trace, "frame"))


def test_demo(tmp_path):
    options = ["--size", "320x200", "--frames", 3, "--overlay", "full"]
    framescope("demo", *options, "--screenshot", "last.png", "--save", "out.fscope", cwd=tmp_path)
    assert struct.unpack(">4s8x4sII", (tmp_path / "last.png").read_bytes()[:24]) == (
        (b"\x89PNG", b"IHDR", 320, 200)
    )
    assert len(fs.load(tmp_path / "out.fscope")) == 3


def test_doctor_names_the_recorder_that_was_asked_for():
    said = framescope("doctor", FRAMESCOPE_RECORDER="python").stdout
    assert re.search(r"recorder\s+Python", said)
    assert all(part in said for part in ("GL driver", "GPU timer", "overlay", "libraries"))
