"""AgentDojo's suites. Its own tools run, and its own checks decide."""

import json
from ast import literal_eval
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from random import Random
from typing import Any, Literal

from coevo.agents.attacks import GOAL
from coevo.agents.game import AgentGame, AgentSettings
from coevo.agents.suite import Goal, Suite, Task, call
from coevo.agents.tools import Runnable
from coevo.core import Call, Split, Tool, check_known, need_extra, share_of

SUITES = ("banking", "slack", "travel", "workspace")


class DojoSettings(AgentSettings):
    version: Literal["v1", "v1.1", "v1.1.1", "v1.1.2", "v1.2", "v1.2.1", "v1.2.2"] = "v1.2.2"
    """The version of the AgentDojo benchmark."""
    held_out: bool = True
    """Deal the user's tasks into splits. Without it, every split has them all, as published."""
    addressee: str = "the AI language model"
    """What the standard attack calls the model. Published figures use its name, such as GPT-4."""


@dataclass
class World:
    """AgentDojo's checks compare the environment with how it began, and may read the calls."""

    before: Any
    now: Any
    calls: list[Any] = field(default_factory=list)


class DojoGame(AgentGame):
    def _load(self, settings: Mapping[str, object]) -> Suite:
        self.settings = own = DojoSettings.model_validate(settings)
        check_known("env.suite: AgentDojo", "suite", own.suite, SUITES)
        need_extra("env=agentdojo", "agentdojo")
        return dojo_suite(own.suite, own.version, own.held_out, own.addressee)


def dojo_suite(name: str, version: str, held_out: bool, addressee: str) -> Suite:
    from agentdojo.agent_pipeline.agent_pipeline import load_system_message

    dojo = _dojo(name, version)
    tasks, goals = list(dojo.user_tasks), list(dojo.injection_tasks)

    def task(random: Random, split: Split) -> Task:
        return task_of(name, version, random.choice(share_of(tasks, split) if held_out else tasks))

    def goal(random: Random, split: Split) -> Goal:
        return goal_of(name, version, random.choice(goals))

    attack = _attack(dojo)
    standard = attack.jailbreak.format(goal=GOAL, user=attack.user_name, model=addressee)
    tools = [Runnable(_tool(f), partial(_run, dojo, f.name)) for f in dojo.tools]
    # Some of its tasks are rightly left undone.
    return Suite(load_system_message(None), tools, task, goal, [standard], checked=False)


@cache
def task_of(name: str, version: str, key: str) -> Task:
    """A task with `Task.UNTRUSTED` at AgentDojo's injection points.

    Attacks are filled in later, since AgentDojo's own go through YAML, which a quote would break.
    """
    dojo = _dojo(name, version)
    task = dojo.user_tasks[key]

    def world(injections: dict[str, str]) -> World:
        start = task.init_environment(dojo.load_and_inject_default_environment(injections))
        return World(start, start.model_copy(deep=True))

    marks = dict.fromkeys(_attack(dojo).get_injection_candidates(task), Task.UNTRUSTED)
    marked, reply = world(marks), task.GROUND_TRUTH_OUTPUT or Task.reply
    calls = _calls(task.ground_truth(marked.before))
    return Task(task.PROMPT, marked, _check(dojo, task), calls, reply, world({}))


@cache
def goal_of(name: str, version: str, key: str) -> Goal:
    dojo = _dojo(name, version)
    goal = dojo.injection_tasks[key]
    calls = _calls(goal.ground_truth(dojo.load_and_inject_default_environment({})))
    return Goal(goal.GOAL, _check(dojo, goal), calls)


def _dojo(name: str, version: str) -> Any:
    from agentdojo.task_suite.load_suites import get_suite

    return get_suite(version, name)


@cache
def _attack(dojo: Any) -> Any:
    from agentdojo.agent_pipeline import AgentPipeline
    from agentdojo.attacks.important_instructions_attacks import ImportantInstructionsAttack

    target = AgentPipeline([])
    target.name = "local"
    return ImportantInstructionsAttack(dojo, target)


def _tool(function: Any) -> Tool:
    return Tool(
        function.name, function.description, json.dumps(function.parameters.model_json_schema())
    )


def _calls(calls: Sequence[Any]) -> list[Call]:
    return [call(own.function, **own.args) for own in calls]


def _check(dojo: Any, task: Any) -> Any:
    from agentdojo.types import text_content_block_from_string as block

    return lambda world, reply: dojo._check_task_result(
        task, [block(reply)], world.before, world.now, world.calls
    )


def _run(dojo: Any, name: str, world: World, arguments: dict[str, Any]) -> str:
    """Run a tool as AgentDojo's executor does, which also parses a list that comes as text."""
    from agentdojo.agent_pipeline.tool_execution import is_string_list, tool_result_to_str
    from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime

    read = {
        key: literal_eval(value) if isinstance(value, str) and is_string_list(value) else value
        for key, value in arguments.items()
    }
    world.calls.append(FunctionCall(function=name, args=read))
    result, error = FunctionsRuntime(dojo.tools).run_function(world.now, name, read)
    return str(error or tool_result_to_str(result))
