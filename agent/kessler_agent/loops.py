"""The limit on the loops in an agent's own code."""

import ast

MAX_TURNS = 10_000_000  # Of all of a user's loops together, in one decision or while the file loads.
ENDLESS_LOOP = f"Its loops turned {MAX_TURNS:,} times without an end. Make sure that this one stops"
TURNS = [0]


def count_turn() -> bool:
    TURNS[0] += 1
    if TURNS[0] > MAX_TURNS:
        raise TimeoutError(ENDLESS_LOOP)
    return True


def forget_turns() -> None:
    TURNS[0] = 0


class LoopCounter(ast.NodeTransformer):
    """Has every loop count its turns, so that an endless one fails rather than hangs."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        count = ast.Call(ast.Name("_count_turn", ast.Load()), [], [])
        if isinstance(node, ast.For | ast.While):
            node.body.insert(0, ast.Expr(count))
        elif isinstance(node, ast.comprehension):
            node.ifs.insert(0, count)
        return node
