"""What the three notations share: brackets, signs, and names for intermediate values."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import ClassVar, NamedTuple

from gaugewise.models.formula import Expression, Number, Operation, walk

SUM, PRODUCT, POWER, ATOM = range(4)


class Piece(NamedTuple):
    text: str
    binding: int = ATOM
    depth: int = 0  # of nested operations

    def bracketed(self, below: int) -> str:
        return f"({self.text})" if self.binding < below else self.text


class Notation:
    """Writes nodes from the leaves up. Brackets keep the order in which `predict` computes."""

    symbols: ClassVar[Mapping[str, str]]  # operators with their spacing, and function names
    comma: ClassVar[str] = ", "

    def __init__(self) -> None:
        self.pieces: dict[Expression, Piece] = {}

    def write(self, expression: Expression) -> Piece:
        for node in walk(expression, done=self.pieces):
            parts = [self.pieces[child] for child in node.children()]
            depth = 1 + max((part.depth for part in parts), default=-1)
            self.pieces[node] = self.keep(node, self._piece(node, parts)._replace(depth=depth))
        return self.pieces[expression]

    def number(self, value: float) -> str:
        raise NotImplementedError

    def special(self, node: Expression, parts: list[Piece]) -> Piece:
        """Any node but a number or an operation."""
        raise NotImplementedError

    def keep(self, node: Expression, piece: Piece) -> Piece:
        """What stands for `node` where it is used: the piece itself, or a name given to it."""
        return piece

    def _piece(self, node: Expression, parts: list[Piece]) -> Piece:
        if isinstance(node, Number):
            text = self.number(node.value)
            return Piece(text, PRODUCT if text.startswith("-") else ATOM)
        if isinstance(node, Operation):
            return self.operation(node, parts)
        return self.special(node, parts)

    def operation(self, node: Operation, parts: list[Piece]) -> Piece:
        first, last, operator = parts[0], parts[-1], node.operator
        if operator == "negative":  # always bracketed, since Excel reads -x^2 as (-x)^2
            return Piece(f"-{first.bracketed(ATOM)}", PRODUCT)
        if operator in ("+", "-"):
            return Piece(first.text + "".join(self._signed(operator, p) for p in parts[1:]), SUM)
        symbol = self.symbols[operator]
        if operator in ("*", "/"):
            return Piece(first.bracketed(PRODUCT) + symbol + last.bracketed(POWER), PRODUCT)
        if operator == "**":
            return Piece(first.bracketed(ATOM) + symbol + last.bracketed(ATOM), POWER)
        return Piece(f"{symbol}({self.comma.join(part.text for part in parts)})")

    def _signed(self, operator: str, term: Piece) -> str:
        text = term.bracketed(PRODUCT)
        if text.startswith("-"):
            return self.symbols["-" if operator == "+" else "+"] + text[1:]
        return self.symbols[operator] + text


def uses(expression: Expression) -> Counter[Expression]:
    """How often each node is used by others."""
    return Counter(child for node in walk(expression) for child in node.children())


class Names:
    """Hands out names, none of them twice."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)

    def fresh(self, wanted: str, *, numbered: bool = False) -> str:
        name, number = (f"{wanted}_1" if numbered else wanted), 1
        while name in self._taken:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(name)
        return name
