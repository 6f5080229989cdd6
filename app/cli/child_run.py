"""A process under --children that we did not start. It is profiled once it shows a window."""

import os

from framescope.children import inheritance
from framescope.children.ledger import Ledger, NoteKind
from framescope.cli.run import Run
from framescope.cli.run_plan import RunPlan
from framescope.core.notices import Boundary
from framescope.runtime import runtime


def lie_in_wait() -> None:
    """Attach with the parent's options. `import framescope` calls this, in such a process."""
    with Boundary("profiling a child process"):
        runtime.attach_dormant(inheritance.inherited_options())
        if ledger := Ledger.inherited():  # else the parent called fs.attach(), and has no files
            plan = RunPlan.from_json(os.environ[inheritance.PLAN])
            ledger.post(NoteKind.LOADING)
            Run(plan, ledger).await_window()
            follow_forks(plan, ledger)


def follow_forks(plan: RunPlan, ledger: Ledger) -> None:
    """Give each forked child a run of its own."""

    def in_child() -> None:
        if runtime.attachment and runtime.attachment.options.children:
            ledger.post(NoteKind.PYTHON)
            Run(plan, ledger).await_window()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=in_child)


def stand_down() -> None:
    """Undo lie_in_wait(), in a child that is one of our own commands."""
    if runtime.attachment and not runtime.attachment.is_measuring:
        runtime.detach()
        runtime.after_frame = runtime.before_first_frame = runtime.on_window = None
