AWKWARD_NAMES = [
    *("a##1", "a##2", "x###y", "100%s", "größe", "敵の更新"),
    *('say "hi"', "two\nlines", "nul\0byte", "lone\udc80"),
]
