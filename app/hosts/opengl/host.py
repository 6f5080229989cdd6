"""The OpenGL functions of PyOpenGL and of pyglet, and so of arcade."""

import sys
from collections.abc import Callable
from functools import lru_cache, partial
from types import ModuleType
from typing import Any

from framescope.core.gpu.gl import noted_state
from framescope.core.model.render_counts import Count
from framescope.core.recorder.call_rules import Effect, Rule, mask
from framescope.hosts.opengl.resources import GlResources
from framescope.hosts.opengl.rules import number, rule_for
from framescope.stage.stage import Stage

# One for all modules: a texture may be made through one and sized through another.
_resources_of = lru_cache(maxsize=1)(GlResources)


def install(stage: Stage, module: ModuleType) -> None:
    # pyglet keeps the functions that set uniforms in a table, which a late hook cannot reach.
    is_late = module.__name__.startswith("pyglet") and "pyglet.graphics.shader" in sys.modules
    _hook_functions(stage, module, is_late)
    if functions := vars(module).get("GLFunctions"):  # pyglet 3: each context has its own
        stage.patches.hook(functions, "__init__", partial(_link_context, stage))


def _link_context(stage: Stage, real: Callable[[Any], None], context: Any) -> None:
    real(context)
    if not stage.is_closed:
        _hook_functions(stage, context, hides_uniforms=False)


def _hook_functions(stage: Stage, owner: Any, hides_uniforms: bool) -> None:
    gpu, calls, hook = stage.profiler.gpu, stage.draw_calls, stage.patches.hook

    def begin_query(real: Callable[..., Any], target: Any, *args: Any) -> Any:
        gpu.yield_to_game(number(target))
        return real(target, *args)

    for name in ("glBeginQuery", "glBeginQueryARB"):
        hook(owner, name, begin_query)
    for vendor in ("", "NV"):
        hook(owner, f"glBeginConditionalRender{vendor}", partial(_begin_conditional_render, vendor))
        hook(owner, f"glEndConditionalRender{vendor}", _end_conditional_render)
    hook(owner, "glUniformSubroutinesuiv", _choose_subroutines)
    if not calls.is_on:
        return
    stage.time_waits(owner, "glFinish", "glFinish")
    resources = _resources_of(stage.profiler.gpu_resources)
    for name, function in list(vars(owner).items()):
        # An extension's module may offer a function that we have wrapped in another.
        if type(function).__name__ == "Counted":
            continue
        rule, watcher = rule_for(name), resources.watcher_for(name)
        if rule or watcher:
            rule = (rule or Rule())._replace(on_return=watcher)
            calls.count(owner, name, _hiding_uniforms(rule) if hides_uniforms else rule)


def _begin_conditional_render(vendor: str, real: Callable[..., Any], query: Any, mode: Any) -> Any:
    result = real(query, mode)
    noted_state.begin_conditional_render(
        noted_state.conditional_on(number(query), number(mode), vendor)
    )
    return result


def _end_conditional_render(real: Callable[[], Any]) -> Any:
    noted_state.end_conditional_render()
    return real()


def _choose_subroutines(real: Callable[..., Any], stage: Any, *args: Any) -> Any:
    result = real(stage, *args)
    noted_state.subroutine_stages.add(number(stage))
    return result


def _hiding_uniforms(rule: Rule) -> Rule:
    hides = mask([Count.PARAMETER_BINDS]) if rule.effects & Effect.DRAWS else 0
    return rule._replace(hides=rule.hides | hides)
