"""Where things are on the overlay, in framebuffer pixels."""


def bar_centre(interface, name, gpu=False, line=None):
    """Of the widest bar of that name."""
    timeline, sites = interface.panels.timeline, interface.view.capture.sites
    found = []
    for band in timeline.scene.tracks:
        for bars in band.bars if band.track.is_gpu == gpu else ():
            y = timeline.tracks_top_px + bars.top_px + timeline.scene.sizes.row_px / 2
            for left, right, first, last in zip(*bars.boxes, strict=True):
                site = sites[int(bars.row.site[first])]
                if first == last and site.name == name and line in (None, site.line):
                    found.append((float(right - left), float(left + right) / 2, float(y)))
    return max(found)[1:] if found else None


def history_point(interface, position):
    area, count = interface.panels.history.area, len(interface.view.capture)
    return area.right - (count - position - 0.5) * area.width / max(count, 120), area.top + 8
