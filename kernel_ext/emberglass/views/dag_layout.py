"""Where a DAG's stages and calls go. A call's internal steps are folded into it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from emberglass_engine.events import StepInfo

from . import canvas
from .run import Stage, call_of

STAGE_WIDTH, STAGE_GAP, PADDING, HEADER, FOOTER = 216, 62, 12, 34, 38
NODE_WIDTH, NODE_HEIGHT, NODE_GAP = STAGE_WIDTH - 2 * PADDING, 42, 18
FIRST_STAGES, LAST_STAGES, FIRST_NODES, LAST_NODES = 8, 12, 4, 5


@dataclass(slots=True, eq=False)
class Node:
    """The steps of one call that lie in one stage."""

    steps: list[StepInfo]
    parents: list["Node"] = field(default_factory=list)
    folded: int = 0  # stands for this many calls that there is no room for
    y: float = 0

    @property
    def wide(self) -> bool:
        return any(step.wide for step in self.steps)


@dataclass(slots=True)
class Frame:
    stage: Stage
    nodes: list[Node]
    column: int = 0
    y: float = 0

    @property
    def x(self) -> float:
        return 2 + self.column * (STAGE_WIDTH + STAGE_GAP)

    @property
    def height(self) -> float:
        return HEADER + len(self.nodes) * (NODE_HEIGHT + NODE_GAP) - NODE_GAP + FOOTER


class Layout(NamedTuple):
    frames: list[Frame]
    edges: list[tuple[Frame, Frame]]
    lanes: list[int]


def lay_out(stages: Sequence[Stage]) -> Layout:
    frames = {s.info.id: Frame(s, _nodes(s)) for s in canvas.ends(stages, FIRST_STAGES, LAST_STAGES)}
    edges = [(frames[p], frame) for frame in frames.values() for p in frame.stage.info.parents if p in frames]
    _assign_columns(list(frames.values()), edges)
    # An edge that passes over a column travels in a lane above the stages, one lane per source.
    lanes = list(dict.fromkeys(a.stage.info.id for a, b in edges if b.column - a.column > 1))
    bottoms: dict[int, float] = {}
    for frame in frames.values():
        frame.y = bottoms.get(frame.column, 10 * len(lanes) - 12) + 16
        bottoms[frame.column] = frame.y + frame.height
        for index, node in enumerate(frame.nodes):
            node.y = frame.y + HEADER + index * (NODE_HEIGHT + NODE_GAP)
    return Layout(list(frames.values()), edges, lanes)


def _nodes(stage: Stage) -> list[Node]:
    calls: dict[tuple[bool, int], Node] = {}
    for step in stage.info.steps:
        call = call_of(step)
        # A call takes its place at its last step, which keeps parents before children.
        node = calls[call] = calls.pop(call, Node([]))
        node.steps.append(step)
    nodes = list(calls.values())
    if len(nodes) > FIRST_NODES + LAST_NODES + 1:
        middle = nodes[FIRST_NODES:-LAST_NODES]
        folded = Node([step for node in middle for step in node.steps], folded=len(middle))
        nodes[FIRST_NODES:-LAST_NODES] = [folded]
    node_of = {step.id: node for node in nodes for step in node.steps}
    for node in nodes:
        parents = (node_of.get(parent) for step in node.steps if not step.wide for parent in step.parents)
        node.parents = [parent for parent in dict.fromkeys(parents) if parent and parent is not node]
    # Getting records ready for a shuffle belongs to the call on its far side.
    last = nodes[-1] if nodes and stage.info.shuffle_id is not None else None
    if last and len(last.parents) == 1 and not last.wide and all(step.internal for step in last.steps):
        nodes.pop()
    return nodes


def _assign_columns(frames: list[Frame], edges: list[tuple[Frame, Frame]]) -> None:
    """Each stage stands just left of the first one that needs it."""
    for index in reversed(range(len(frames) - 1)):
        columns = [target.column for source, target in edges if source is frames[index]]
        frames[index].column = min(columns or [frame.column for frame in frames[index + 1 :]]) - 1
    leftmost = min((frame.column for frame in frames), default=0)
    for frame in frames:
        frame.column -= leftmost
