"""Where things are on the overlay, in framebuffer pixels."""


def bar_centre(refresher, name, gpu=False, line=None):
    """Of the widest bar of that name, in the selected frames if there are any."""
    timeline, sites = refresher.dashboard.frame_panel.timeline, refresher.view.capture.sites
    view, found = refresher.view, []
    if not len(view.capture):
        return None
    first_frame, last_frame = view.selection or (0, -1)
    since_ns, until_ns = view.table.start_ns[first_frame], view.table.end_ns[last_frame]
    for band in timeline.scene.tracks:
        for bars in band.bars if band.track.is_gpu == gpu else ():
            y = timeline.tracks_top_px + bars.top_px + timeline.scene.sizes.row_px / 2
            for left, right, first, last in zip(*bars.boxes, strict=True):
                site = sites[int(bars.row.site[first])]
                if not gpu and not since_ns < bars.row.end_ns[first] <= until_ns:
                    continue
                if first == last and site.name == name and line in (None, site.line):
                    found.append((float(right - left), float(left + right) / 2, float(y)))
    return max(found)[1:] if found else None


def history_point(refresher, position):
    area, count = refresher.dashboard.frame_panel.history.area, len(refresher.view.capture)
    return area.right - (count - position - 0.5) * area.width / count, area.top + 8
