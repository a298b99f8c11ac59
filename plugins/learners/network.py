"""Small networks of rectified linear units, with their gradients and Adam (Kingma and Ba, 2015).

All the layers of a network lie in one matrix, one block of rows after another. The first layer has a row for each value
of each part of the input, so it is a sum of a few rows. Without hidden layers it is all that there is.

Arithmetic is in `np.float32` or `np.float64` by name, because Python and Numba mix the two in different ways.
"""

import math
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from coordtui.engine import Array, Tables, add_product, normal

Floats = Any
"""An array of float32."""
CHUNK = 32
"""A gradient is summed over this many samples at a time, which fit the processor's fastest cache."""


class Shape(NamedTuple):
    sizes: Any
    """How many values each part of the input has, or 0 for a real number."""
    first_values: Any
    """The row at which each part's values begin. Row 0 is the bias."""
    is_table: bool
    """Whether each whole input has one row, in place of a row for each value of each part."""
    widths: tuple[int, ...]
    """How many units each layer has. The last is the output."""
    first_rows: tuple[int, ...]
    """The row at which each layer begins, and then the number of rows."""
    columns: int


class Network(NamedTuple):
    """One network's share of the arrays that `network_arrays` asks for."""

    weights: Floats
    moments: Floats
    """Adam's means of each weight's gradient, and of its square."""
    gradient: Floats
    touched: Any
    """How many rows have a gradient, and then which."""
    is_touched: Any
    transposed: Floats


@lru_cache(maxsize=64)
def shape_of(sizes: tuple[int, ...], hidden: tuple[int, ...] | None, outputs: int) -> Shape:
    """Returns the shape of a network. If `hidden` is None it is a table."""
    first_values = list(accumulate((max(size, 1) for size in sizes), initial=1))
    inputs = math.prod(sizes) if hidden is None else first_values[-1]
    widths = (*(hidden or ()), outputs)
    first_rows = tuple(accumulate((inputs, *widths[:-1]), initial=0))
    columns = _padded(max(widths)) if hidden else outputs
    return Shape(np.array((*sizes, 1)), np.array(first_values), hidden is None, widths, first_rows, columns)


def network_arrays(shape: Shape, networks: int) -> dict[str, Array]:
    """Returns the arrays for some networks of one shape."""
    rows, columns, later_layers = shape.first_rows[-1], shape.columns, len(shape.widths) - 1
    return {
        "weights": Array((networks, rows, columns), dtype="float32"),
        "moments": Array((networks, 2, rows, columns), dtype="float32"),
        "gradient": Array((networks, rows, columns), dtype="float32", kept=False),
        "touched": Array((networks, rows + 1), dtype="int32", kept=False),
        "is_touched": Array((networks, rows), dtype="int8", kept=False),
        "transposed": Array((networks, later_layers, columns, columns), dtype="float32", kept=False),
    }


def network_in(tables: Tables, owner: int, number: int) -> Network:
    return Network(
        tables.weights[owner, number],
        tables.moments[owner, number],
        tables.gradient[owner, number],
        tables.touched[owner, number],
        tables.is_touched[owner, number],
        tables.transposed[owner, number],
    )


def _padded(width: int) -> int:
    """Rounds a width up to whole vectors. The weights of the extra units stay zero."""
    return (width + 15) // 16 * 16


def draw_weights(shape: Shape, weights: Floats, parts: int, key: int) -> None:
    """Gives each hidden unit an input of about unit variance (He and others, 2015). The outputs start at zero."""
    for layer in range(len(shape.widths) - 1):
        spread = math.sqrt(2 / shape.widths[layer - 1] if layer else 1 / (parts + 1))
        for row in range(shape.first_rows[layer], shape.first_rows[layer + 1]):
            for unit in range(shape.widths[layer]):
                weights[row, unit] = spread * normal(key + 2 * (row * shape.columns + unit))


def _terms(shape: Shape, parts: Floats) -> int:
    """Returns how many rows of the first layer an input adds up: the bias and one for each part, or a table's one."""
    return 1 if shape.is_table else 1 + len(parts)


def _term(shape: Shape, parts: Floats, term: int) -> tuple[int, Any]:
    """Returns one of those rows, and what it is multiplied by."""
    if term > 0:
        first, part = int(shape.first_values[term - 1]), parts[term - 1]
        return (first + int(part), np.float32(1)) if shape.sizes[term - 1] else (first, part)
    row = 0
    for at in range(len(parts) if shape.is_table else 0):
        row = row * int(shape.sizes[at]) + int(parts[at])
    return row, np.float32(1)


def clear(out: Floats) -> None:
    for unit in range(len(out)):
        out[unit] = 0


def _add_scaled(out: Floats, amount: Any, row: Floats) -> None:
    for unit in range(len(out)):
        out[unit] += amount * row[unit]


def forward(shape: Shape, weights: Floats, parts: Floats, units: Floats) -> None:
    """Fills `units`, which is `[layer, unit]`. The last layer is the output."""
    for layer in range(len(shape.widths)):
        clear(units[layer])
    for term in range(_terms(shape, parts)):
        row, amount = _term(shape, parts, term)
        _add_scaled(units[0], amount, weights[row])
    for layer in range(1, len(shape.widths)):
        below, width = units[layer - 1], _padded(shape.widths[layer])
        for unit in range(shape.columns):
            below[unit] = below[unit] if below[unit] > 0 else np.float32(0)
        first, end = shape.first_rows[layer], shape.first_rows[layer + 1]
        add_product(units[layer, :width], below[: end - first], weights[first:end, :width])


def transpose(shape: Shape, network: Network) -> None:
    """Turns the later layers round for `add_gradient`. It is needed whenever the weights have changed."""
    for layer in range(1, len(shape.widths)):
        for unit in range(shape.widths[layer]):
            for below in range(shape.widths[layer - 1]):
                network.transposed[layer - 1, unit, below] = network.weights[shape.first_rows[layer] + below, unit]


def add_gradient(shape: Shape, network: Network, inputs: Floats, units: Floats, slopes: Floats) -> None:
    """Backpropagates some samples, and adds their gradient to the network's.

    `units` and `slopes` are `[sample, layer, unit]`. The last layer of `slopes` holds the objective's derivative by
    each output, and the others are overwritten.
    """
    samples = len(inputs)
    for layer in range(len(shape.widths) - 1, 0, -1):
        first, height, width = shape.first_rows[layer], shape.widths[layer - 1], shape.widths[layer]
        for below in range(height):
            gradient = network.gradient[first + below, : _padded(width)]
            add_product(gradient, units[:, layer - 1, below], slopes[:samples, layer, : len(gradient)])
            _touch(network, first + below)
        for sample in range(samples):
            back, active = slopes[sample, layer - 1], units[sample, layer - 1]
            clear(back)
            add_product(back, slopes[sample, layer, :width], network.transposed[layer - 1, :width])
            for unit in range(shape.columns):
                back[unit] *= np.float32(active[unit] > 0)
    for sample in range(samples):
        for term in range(_terms(shape, inputs[sample])):
            row, amount = _term(shape, inputs[sample], term)
            _add_scaled(network.gradient[row], amount, slopes[sample, 0])
            _touch(network, row)


def _touch(network: Network, row: int) -> None:
    if not network.is_touched[row]:
        network.is_touched[row] = 1
        network.touched[0] += 1
        network.touched[network.touched[0]] = row


def ascend(network: Network, rate: float, steps: int) -> None:
    """Takes Adam's next step up the gradient, and clears that. Rows that no sample has touched are left alone."""
    bias_correction = math.sqrt(1 - math.exp(steps * math.log(0.999))) / (1 - math.exp(steps * math.log(0.9)))
    size = np.float32(rate * bias_correction)
    tiny = np.float32(1e-30)  # numbers that are far smaller are slow on some processors
    for row in network.touched[1 : 1 + network.touched[0]]:
        weights, gradient = network.weights[row], network.gradient[row]
        means, squares = network.moments[0, row], network.moments[1, row]
        for unit in range(len(weights)):
            slope = gradient[unit]
            mean = means[unit] + np.float32(0.1) * (slope - means[unit])
            square = squares[unit] + np.float32(0.001) * (slope * slope + tiny - squares[unit])
            weights[unit] += size * mean / (np.sqrt(square) + np.float32(1e-6))
            means[unit], squares[unit], gradient[unit] = (mean if abs(mean) > tiny else np.float32(0)), square, 0
        network.is_touched[row] = 0
    network.touched[0] = 0
