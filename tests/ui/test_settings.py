import json

import pytest

from framescope.view.settings import Settings, SettingsFile


def loaded():
    settings = Settings()
    return settings, SettingsFile(settings)


def test_the_layout_is_there_in_the_next_run(desk, open_desk, config_folder):
    assert not config_folder.exists()
    desk.drag((330, 18), (330, 518))
    desk.click((40, desk.bar("update")[1]))
    top = desk.dashboard.frame_panel.history.area.top
    again = open_desk()
    assert again.dashboard.frame_panel.history.area.top == top > 100
    assert again.view.settings.folded == ("MainThread",) and not again.bar("physics")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edited_file_reads_and_keeps_what_we_do_not_know(config_folder, encoding):
    config_folder.mkdir()
    text = (
        '{"hud_x": 0,\r\n "timeline_height": NaN, "hud_y": "top", "folded": ["敵"], "later": 1}\r\n'
    )
    (config_folder / "settings.json").write_text(text, encoding)
    settings, file = loaded()
    assert settings == Settings(hud_x=0.0, folded=("敵",))
    settings.hud_y = 0.5
    file.save()
    assert json.loads((config_folder / "settings.json").read_text())["later"] == 1


@pytest.mark.parametrize("text", ['{"hud_x": 0.', "[1]", "[" * 100000], ids=range(3))
def test_a_damaged_file_is_named_and_set_aside(config_folder, warnings_said, text):
    config_folder.mkdir()
    (config_folder / "settings.json").write_text(text)
    settings, file = loaded()
    assert settings == Settings() and "settings.json" in warnings_said()[0]
    settings.hud_y = 0.5
    file.save()
    assert (config_folder / "settings.json.damaged").read_text() == text
    assert loaded()[0].hud_y == 0.5


def test_a_folder_that_cannot_be_made_costs_one_warning(config_folder, warnings_said):
    config_folder.write_text("")
    settings, file = loaded()
    for settings.hud_y in (0.1, 0.2):
        file.save()
    assert len(warnings_said()) == 1
