"""Reads the columns and the filters out of Ray's expressions."""

from typing import Any

from rowcast._pushdown import MIRRORED, Conditions, Filters, both, either

_TESTS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "in": "in"}


def _kind(expression: Any) -> str:
    """Return the expression's class name. Not every version of Ray has every class to import."""
    return type(expression).__name__


def columns_in(expression: Any) -> list[str] | None:
    """Return the columns that an expression reads, or None if it has a part of unknown kind."""
    match _kind(expression):
        case "ColumnExpr":
            return [expression.name]
        case "LiteralExpr":
            return []
        case "UnaryExpr":
            return columns_in(expression.operand)
        case "BinaryExpr":
            left, right = columns_in(expression.left), columns_in(expression.right)
            return None if left is None or right is None else left + right
    return None


def filters_of(expression: Any, conditions: Conditions) -> Filters:
    if _kind(expression) != "BinaryExpr":
        return None
    op, left, right = expression.op.value, expression.left, expression.right
    if op in ("and", "or"):
        sides = filters_of(left, conditions), filters_of(right, conditions)
        return both(*sides) if op == "and" else either(*sides)
    test = _TESTS.get(op)
    match _kind(left), _kind(right):
        case "ColumnExpr", "LiteralExpr" if test is not None:
            return conditions.on(left.name, test, right.value)
        case "LiteralExpr", "ColumnExpr" if test in MIRRORED:
            return conditions.on(right.name, MIRRORED[test], left.value)
    return None
