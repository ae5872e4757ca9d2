"""A DataFrame joined with something made from itself: `df.join(top, df.id == top.id)`.

Sail finds `df.id` on both sides and gives up. It means the side that is nearest to `df`; and in
`df.id == df.id` it means one side each.
"""

from emberglass_engine.sql import plans
from emberglass_engine.sql.plans import Relation


def tell_sides_apart(root: Relation) -> None:
    for relation in plans.relations_in(root):
        if not relation.join.HasField("join_condition"):
            continue
        join, expressions = relation.join, list(plans.expressions_of(relation))
        named = {
            e.unresolved_attribute.plan_id for e in expressions if e.unresolved_attribute.HasField("plan_id")
        }
        for plan_id in named:
            left, right = _depth_of(plan_id, join.left), _depth_of(plan_id, join.right)
            if left is None or right is None:
                continue
            fresh = plan_id + ((relation.common.plan_id + 1) << 32)
            twins = [
                call.arguments[1].unresolved_attribute
                for call in (expression.unresolved_function for expression in expressions)
                if call.function_name in ("==", "=", "<=>")
                and call.arguments[0] == call.arguments[1]
                and call.arguments[1].unresolved_attribute.plan_id == plan_id
            ]
            for attribute in twins:
                attribute.plan_id = fresh
            if twins or left != right:
                _renumber(join.right if twins or left < right else join.left, plan_id, fresh)


def _depth_of(plan_id: int, relation: Relation) -> int | None:
    level, depth = [relation], 0
    while level:
        if any(part.common.HasField("plan_id") and part.common.plan_id == plan_id for part in level):
            return depth
        level, depth = [child for part in level for child in plans.inputs_of(part)], depth + 1
    return None


def _renumber(side: Relation, old: int, new: int) -> None:
    for part in plans.relations_in(side):
        expressions = list(plans.expressions_of(part))
        holders = [e.unresolved_attribute for e in expressions] + [e.unresolved_star for e in expressions]
        for holder in (part.common, *holders):
            if holder.HasField("plan_id") and holder.plan_id == old:
                holder.plan_id = new
