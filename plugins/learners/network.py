"""Small networks of rectified linear units, with their gradients and Adam (Kingma and Ba, 2015).

All the layers of a network lie in one matrix, one block of rows after another. The first layer has a row for each value
of each part of the input, so it is a sum of a few rows. Without hidden layers it is all that there is.

Arithmetic is in `np.float32` or `np.float64` by name, because Python and Numba mix the two in different ways.
"""

import math
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from coordtui.engine import Array, Tables, add_outer, add_product, normal

Floats = Any
"""An array of float32."""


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
    input_rows: Any
    input_amounts: Floats
    """The rows of the first layer that the present input adds up, and what each is multiplied by."""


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
    shared = partial(Array, per="population", kept=False)  # working memory, which the owners use in turn
    return {
        "weights": Array((networks, rows, columns), dtype="float32"),
        "moments": Array((networks, 2, rows, columns), dtype="float32"),
        "gradient": shared((networks, rows, columns), dtype="float32"),
        "touched": shared((networks, rows + 1), dtype="int32"),
        "is_touched": shared((networks, rows), dtype="int8"),
        "transposed": shared((networks, later_layers, columns, columns), dtype="float32"),
        "input_rows": shared(len(shape.sizes), dtype="int32"),
        "input_amounts": shared(len(shape.sizes), dtype="float32"),
    }


def network_in(tables: Tables, owner: int, number: int) -> Network:
    return Network(
        tables.weights[owner, number],
        tables.moments[owner, number],
        tables.gradient[number],
        tables.touched[number],
        tables.is_touched[number],
        tables.transposed[number],
        tables.input_rows,
        tables.input_amounts,
    )


def _padded(width: int) -> int:
    """Rounds a width up to whole vectors. The weights of the extra units stay zero."""
    return (width + 15) // 16 * 16


def _columns(shape: Shape, layer: int) -> int:
    """Returns how many columns of the matrix a layer uses, with its padding."""
    return min(_padded(shape.widths[layer]), shape.columns)


def draw_weights(shape: Shape, weights: Floats, parts: int, key: int) -> None:
    """Gives each hidden unit an input of about unit variance (He and others, 2015). The outputs start at zero."""
    for layer in range(len(shape.widths) - 1):
        spread = math.sqrt(2 / shape.widths[layer - 1] if layer else 1 / (parts + 1))
        for row in range(shape.first_rows[layer], shape.first_rows[layer + 1]):
            for unit in range(shape.widths[layer]):
                weights[row, unit] = spread * normal(key + 2 * (row * shape.columns + unit))


def _encoded(shape: Shape, network: Network, parts: Floats) -> tuple[Any, Floats]:
    """Returns an input's rows of the first layer, and their amounts: the bias and one a part, or a table's one row."""
    rows, amounts, count = network.input_rows, network.input_amounts, 1 if shape.is_table else 1 + len(parts)
    rows[0], amounts[0] = 0, 1
    for at in range(len(parts)):
        if shape.is_table:
            rows[0] = rows[0] * shape.sizes[at] + int(parts[at])
        elif shape.sizes[at]:
            rows[1 + at], amounts[1 + at] = shape.first_values[at] + int(parts[at]), 1
        else:
            rows[1 + at], amounts[1 + at] = shape.first_values[at], parts[at]
    return rows[:count], amounts[:count]


def clear(out: Floats) -> None:
    for unit in range(len(out)):
        out[unit] = 0


def _keep_where_active(shape: Shape, out: Floats, units: Floats) -> None:
    """Sets to 0 the entries whose unit is not above 0. It rectifies a layer, and is also that step's derivative."""
    for unit in range(shape.columns):
        out[unit] *= np.float32(units[unit] > 0)


def forward(shape: Shape, network: Network, parts: Floats, units: Floats) -> None:
    """Fills `units`, which is `[layer, unit]`. The last layer is the output."""
    for layer in range(len(shape.widths)):
        clear(units[layer])
    rows, amounts = _encoded(shape, network, parts)
    add_product(units[0, : _columns(shape, 0)], amounts, network.weights[:, : _columns(shape, 0)], rows)
    for layer in range(1, len(shape.widths)):
        below, width = units[layer - 1], _columns(shape, layer)
        _keep_where_active(shape, below, below)
        first, end = shape.first_rows[layer], shape.first_rows[layer + 1]
        add_product(units[layer, :width], below[: end - first], network.weights[first:end, :width])


def begin_gradient(shape: Shape, network: Network) -> None:
    """Turns the later layers round for `add_gradient`, and notes that all their rows will have a gradient."""
    for layer in range(1, len(shape.widths)):
        for below in range(shape.widths[layer - 1]):
            _touch(network, shape.first_rows[layer] + below)
            for unit in range(shape.widths[layer]):
                network.transposed[layer - 1, unit, below] = network.weights[shape.first_rows[layer] + below, unit]


def add_gradient(shape: Shape, network: Network, parts: Floats, units: Floats, slopes: Floats) -> None:
    """Backpropagates one sample, and adds its gradient to the network's.

    `units` and `slopes` are `[layer, unit]`. The last layer of `slopes` holds the objective's derivative by each
    output, and the others are overwritten.
    """
    for layer in range(len(shape.widths) - 1, 0, -1):
        first, end, width = shape.first_rows[layer], shape.first_rows[layer + 1], _columns(shape, layer)
        below, back = units[layer - 1], slopes[layer - 1, : _columns(shape, layer - 1)]
        add_outer(network.gradient[first:end, :width], below[: end - first], slopes[layer, :width])
        clear(back)
        add_product(back, slopes[layer, :width], network.transposed[layer - 1, :width, : len(back)])
        _keep_where_active(shape, slopes[layer - 1], below)
    rows, amounts = _encoded(shape, network, parts)
    add_outer(network.gradient[:, : _columns(shape, 0)], amounts, slopes[0, : _columns(shape, 0)], rows)
    for at in range(len(rows)):
        _touch(network, rows[at])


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
