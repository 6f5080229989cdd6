"""Collections, other threads, printing and presents, in programs that really run."""

import pytest

from harness.advised import Advised

IDS = ("garbage-collection", "busy-thread", "printing", "many-presents")
WINDOW = """
import gc, logging, sys, threading, time, pygame
screen = pygame.display.get_surface() or pygame.display.set_mode((160, 120))
clock = pygame.time.Clock()
gc.disable()  # or a collection that falls due by chance would get advice
def frames(count=24):
    for number in range(count):
        pygame.event.pump()
        yield number
        pygame.display.flip()
        clock.tick(500)
class Console:
    def write(self, text):
        until = time.perf_counter() + 0.0005
        while time.perf_counter() < until: pass
    def flush(self): pass
"""
WORLD = """
world = [[] for _ in range(300_000)]
gc.collect(1)
"""
# Each allocation is a reason to collect, and so many have become old that those are due.
CHURN = """
thresholds = gc.get_threshold()
for number in frames():
    if number == 20:
        gc.set_threshold(1, 1, 1); gc.enable(); few = [[[]] for _ in range(99)]; gc.disable()  MARK
gc.set_threshold(*thresholds); gc.unfreeze(); del world; gc.enable()
"""
THREAD = """
def work():
    while WORK  MARK
is_running = True
thread = threading.Thread(target=work, name="planner")
thread.start()
for _ in frames(): time.sleep(0.001)
is_running = False
thread.join()
"""
PROGRAMS = {
    "full_collection": WORLD + CHURN.replace("MARK", "# <- garbage-collection"),
    "frozen": WORLD + "gc.freeze()" + CHURN.replace("MARK", ""),
    "between_levels": WORLD + "for n in frames():\n    if n == 16: gc.collect()\ngc.enable()",
    "collecting": "for _ in frames(12):\n    gc.collect()  # <- garbage-collection",
    "busy": THREAD.replace("WORK  MARK", "is_running: sum(range(500))  # <- busy-thread"),
    "waiting": THREAD.replace("WORK  MARK", "is_running: time.sleep(0.02)"),
    "printing": "for n in frames():\n    print(n, file=Console())  # <- printing",
    "printing_once": "for n in frames():\n    if n == 9: print(*range(9), file=Console())",
    "quiet": "for n in frames():\n    text = str(n)",
    "logged": """
log = logging.Logger("game")
log.addHandler(logging.StreamHandler(sys.stdout))
numbers = list(range(2000))  # the handler formats them, so most samples fall in it
for _ in frames():
    for _ in range(100): log.info("%.9s", numbers)  # <- printing
""",
    "presenting": """
pygame.display.set_mode((480, 360))  # Windows presents a smaller one too quickly to matter
for step in range(6):
    pygame.event.pump()
    for _ in range(24):
        pygame.display.update()  # <- many-presents
    clock.tick(500)
""",
    "rectangles": """
for step in range(14):
    pygame.event.pump()
    for _ in range(24):
        pygame.display.update((0, 0, 480, 360))  # <- many-presents
    clock.tick(500)
""",
    "fading": """
for number in frames():
    for _ in range(40 if number == 9 else 0):
        pygame.display.flip()
""",
}


@pytest.fixture(scope="module")
def advised(display, tmp_path_factory):
    texts = {name: WINDOW + text for name, text in PROGRAMS.items()}
    return Advised(tmp_path_factory.mktemp("stalls"), texts, {"budget_ms": 4}, has_window=True)


@pytest.mark.parametrize("name", PROGRAMS)
def test_only_the_marked_lines_get_advice(advised, name):
    advised.check(name, IDS)


def test_the_evidence_has_the_counts_and_names(advised):
    assert "24 times in each turn" in advised.check("presenting", IDS)[0].evidence
    assert "thread planner holds, mostly in work" in advised.check("busy", IDS)[0].evidence
