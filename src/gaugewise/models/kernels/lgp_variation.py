"""Random programs, mutation and crossover. `state` is the random generator's one word of state."""

import math

import numpy as np

from gaugewise.models.kernels.lgp_decoding import CONSTANT, COPY, DIVIDE, REGISTERS, inner

U = np.uint64


@inner
def uniform(state: np.ndarray) -> float:
    """A number in [0, 1), from Knuth's MMIX congruential generator."""
    state[0] = state[0] * U(6364136223846793005) + U(1442695040888963407)
    return (state[0] >> U(11)) * 2.0**-53


@inner
def below(state: np.ndarray, count: int) -> int:
    return int(uniform(state) * count)


@inner
def _effective_line(state: np.ndarray, program: np.ndarray, length: int) -> int:
    for _ in range(length):
        line = below(state, length)
        if program[line].effective:
            return line
    return length - 1


@inner
def _operand(state: np.ndarray, program: np.ndarray, line: int, terminals: int) -> int:
    """A constant, an input, or a register that an earlier line has written."""
    draw = uniform(state)
    if draw < 0.2:
        return CONSTANT
    if draw < 0.65 or line == 0:
        return REGISTERS + below(state, terminals)
    return program[below(state, line)].target


@inner
def randomise(
    state: np.ndarray, program: np.ndarray, line: int, operations: np.ndarray, terminals: int
) -> None:
    """Write a random instruction on one line."""
    gene = program[line]
    gene.operation = operations[below(state, len(operations))]
    gene.target = below(state, REGISTERS)
    gene.left = _operand(state, program, line, terminals)
    gene.right = _operand(state, program, line, terminals)
    if gene.left == CONSTANT and (gene.right == CONSTANT or gene.operation > DIVIDE):
        gene.left = REGISTERS + below(state, terminals)
    gene.constant = (2 * uniform(state) - 1) * math.exp(3 * uniform(state) - 1)
    gene.term = gene.effective = uniform(state) < 0.25


@inner
def _remove(program: np.ndarray, length: int, line: int) -> int:
    for later in range(line, length - 1):
        program[later] = program[later + 1]
    return length - 1


@inner
def _spare_register(state: np.ndarray, program: np.ndarray, length: int, line: int) -> int:
    """A register that no effective instruction reads from this line on, if there is one."""
    read = 0
    for later in range(line, length):
        gene = program[later]
        for operand in (gene.left, gene.right):
            if gene.effective and 0 <= operand < REGISTERS:
                read |= 1 << operand
    register = below(state, REGISTERS)
    for _ in range(REGISTERS):
        if (read >> register) & 1:
            register = (register + 1) % REGISTERS
    return register


@inner
def _insert(
    state: np.ndarray, program: np.ndarray, length: int, operations: np.ndarray, terminals: int
) -> None:
    """Add an instruction: a new term, or one more step before or after an effective one."""
    draw = uniform(state)
    new_term, before = draw < 0.35, draw > 0.65
    line = below(state, length + 1) if new_term else _effective_line(state, program, length)
    line += not (new_term or before)
    spare = _spare_register(state, program, length, line)
    for later in range(length, line, -1):
        program[later] = program[later - 1]
    randomise(state, program, line, operations, terminals)
    new = program[line]
    new.target = spare
    new.term = new.effective = True
    if new_term:
        if draw < 0.05 and new.left != CONSTANT:
            new.operation = COPY
        return
    if before:
        old = program[line + 1]
        new.term = False
        if old.left < 0 or (old.operation <= DIVIDE and old.right >= 0 and uniform(state) < 0.5):
            source, old.right = old.right, spare
        else:
            source, old.left = old.left, spare
    else:
        old = program[line - 1]
        source = new.target = old.target
        new.term, old.term = old.term, old.term and uniform(state) < 0.2
    new.left = source
    if uniform(state) < 0.3:
        new.right = CONSTANT
    if new.operation <= DIVIDE and uniform(state) < 0.25:
        new.left, new.right = new.right, new.left


@inner
def mutate(
    state: np.ndarray, program: np.ndarray, length: int, operations: np.ndarray, terminals: int
) -> int:
    """Add, remove or change an effective instruction. Returns the new length."""
    draw = uniform(state)
    if draw < 0.45 and len(program) > 1:
        if length == len(program):
            length = _remove(program, length, below(state, length))
        _insert(state, program, length, operations, terminals)
        return length + 1
    line = _effective_line(state, program, length)
    gene = program[line]
    if draw < 0.53 and length > 1:
        return _remove(program, length, line)
    if draw < 0.59:
        gene.term = not gene.term
    elif draw < 0.68:
        gene.operation = operations[below(state, len(operations))] if draw < 0.66 else COPY
    elif draw < 0.69:
        gene.target = below(state, REGISTERS)
    else:
        if draw > 0.82:
            for _ in range(6):
                tuned = program[_effective_line(state, program, length)]
                if tuned.operation <= DIVIDE and (tuned.left < 0 or tuned.right < 0):
                    reach = math.exp(1 - 4 * uniform(state))
                    tuned.constant *= 1 + reach * (2 * uniform(state) - 1)
                    return length
        operand = _operand(state, program, line, terminals)
        if gene.operation <= DIVIDE and uniform(state) < 0.5:
            gene.right = operand
        else:
            gene.left = operand
    return length


@inner
def cross(
    state: np.ndarray,
    child: np.ndarray,
    mother: np.ndarray,
    mother_length: int,
    father: np.ndarray,
    father_length: int,
) -> int:
    """Two-point crossover: the mother, with one stretch replaced by a stretch of the father."""
    cut = below(state, mother_length + 1)
    resume = cut + below(state, 1 + (mother_length - cut) // 2)
    start = below(state, father_length)
    room = len(child) - cut - (mother_length - resume)
    taken = min(1 + below(state, father_length - start), room)
    length = cut + taken + mother_length - resume
    for line in range(length):
        if cut <= line < cut + taken:
            child[line] = father[start + line - cut]
        else:
            child[line] = mother[line if line < cut else line - cut - taken + resume]
    return length
