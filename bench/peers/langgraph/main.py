"""Times one workload on LangGraph. The protocol is in ../../README.md."""

import asyncio
import json
import operator
import secrets
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Self, TypedDict

from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph

Run = Callable[[], bool]
UNLIMITED = {"recursion_limit": 1_000_000}
RECORDED = {**UNLIMITED, "configurable": {"thread_id": "run"}}
figures: dict[str, float] = {}


class Count(TypedDict, total=False):
    n: int
    text: str
    total: Annotated[int, operator.add]


def inc(state: Count) -> Count:
    return {"n": state["n"] + 1}


def row(bodies: Sequence[Callable[[Count], object]]) -> StateGraph:
    graph = StateGraph(Count).add_sequence([(str(at), body) for at, body in enumerate(bodies)])
    return graph.add_edge(START, "0")


def chain(length: int) -> Run:
    flow = row([inc] * length).compile()
    return lambda: flow.invoke({"n": 0}, UNLIMITED)["n"] == length


def callback(length: int) -> Run:
    flow, config = row([inc] * length).compile(), {**UNLIMITED, "callbacks": [BaseCallbackHandler()]}
    return lambda: flow.invoke({"n": 0}, config)["n"] == length


def loop(steps: int) -> Run:
    graph = row([inc, inc]).add_conditional_edges("1", lambda it: "0" if it["n"] < steps else END)
    flow = graph.compile()
    return lambda: flow.invoke({"n": 0}, UNLIMITED)["n"] == steps


def fan_out(width: int) -> Run:
    graph = row([inc])
    for lane in range(width):
        graph.add_node(f"lane {lane}", lambda it: {"total": it["n"] + 1}).add_edge("0", f"lane {lane}")
    flow = graph.compile()
    return lambda: flow.invoke({"n": 0})["total"] == 2 * width


class Adder(BaseChatModel):
    """Calls `add` once a turn, and then answers with the last result."""

    rounds: int

    @property
    def _llm_type(self) -> str:
        return "adder"

    def bind_tools(self, *_: object, **__: object) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: object, **__: object) -> ChatResult:
        turn = len(messages) // 2
        call = {"id": f"c{turn}", "name": "add", "args": {"a": turn, "b": 1}}
        reply = AIMessage("", tool_calls=[call]) if turn < self.rounds else AIMessage(messages[-1].content)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def add(a: int, b: int) -> int:
    """Adds."""
    return a + b


def react(rounds: int) -> Run:
    agent = create_agent(Adder(rounds=rounds), [add])

    def run() -> bool:
        *_, last = agent.stream({"messages": "Count."}, UNLIMITED, stream_mode="updates")
        return last["model"]["messages"][-1].content == str(rounds)

    return run


def pause(size: int) -> Run:
    saver = InMemorySaver()
    flow = row([inc] * 5).compile(saver, interrupt_before=["2"])

    def run() -> bool:
        saver.delete_thread("run")
        paused = flow.invoke({"n": 0, "text": "x" * size}, RECORDED)
        return paused["n"] == 2 and flow.invoke(None, RECORDED)["n"] == 5

    return run


def extend(lines: list[str], writes: Sequence[list[str]]) -> list[str]:
    return lines + [line for write in writes for line in write]


class Notes(TypedDict):
    n: int
    lines: Annotated[list[str], DeltaChannel(extend)]


def durable(steps: int) -> Run:
    lines = [secrets.token_hex(512) for _ in range(steps)]
    graph = StateGraph(Notes).add_node("add", lambda it: {"n": it["n"] + 1, "lines": [lines[it["n"]]]})
    graph.add_edge(START, "add").add_conditional_edges("add", lambda it: "add" if it["n"] < steps else END)

    def run() -> bool:
        with tempfile.TemporaryDirectory() as folder, SqliteSaver.from_conn_string(f"{folder}/db") as saver:
            flow = graph.compile(saver)
            flow.invoke({"n": 0}, RECORDED, durability="sync")
            figures["bytes"] = sum(file.stat().st_size for file in Path(folder).iterdir())
            return len(flow.get_state(RECORDED).values["lines"]) == steps

    return run


def concurrent(runs: int) -> Run:
    async def step(state: Count) -> Count:
        return inc(state)

    async def sleep(_: Count) -> None:
        await asyncio.sleep(0.1)

    flow = row([step, step, sleep, step, step]).compile()

    async def run() -> bool:
        results = await asyncio.gather(*(flow.ainvoke({"n": 0}) for _ in range(runs)))
        return all(result["n"] == 4 for result in results)

    return lambda: asyncio.run(run())


def main(name: str, size: int) -> None:
    known = (chain, callback, loop, fan_out, react, pause, durable, concurrent)
    build = next((it for it in known if it.__name__ == name.replace("-", "_")), None)
    if build is None:
        return
    run, times, began = build(size), [], time.perf_counter()
    while not times or time.perf_counter() - began < 0.7:
        started = time.perf_counter()
        if not run():
            sys.exit("wrong result")
        times.append(time.perf_counter() - started)
    print(json.dumps({"seconds": statistics.median(times), **figures}), flush=True)
    sys.stdin.read()


main(sys.argv[1], int(sys.argv[2]))
