import numpy as np
import onnxruntime
import pytest

from mendgate.models.integer_products import multiply
from mendgate.models.operators import Graph, value


@pytest.mark.parametrize("columns", [512, 576])
def test_one_huge_activation_does_not_round_the_others_away(columns):
    random = np.random.default_rng(0)
    matrix = random.standard_normal((64, columns), np.float32)
    state = random.standard_normal((1, 3, columns), np.float32)
    state[0, 1, 7], matrix[:, 7], state[0, 2] = 100, 0, 0
    graph = Graph()
    graph.inputs.append(value("state", np.float32, [1, "tokens", columns]))
    graph.outputs.append(value(multiply(graph, "state", matrix), np.float32, [1, "tokens", 64]))
    session = onnxruntime.InferenceSession(graph.model("product").SerializeToString())
    error = session.run(None, {"state": state})[0] - state @ matrix.T
    # Unturned, the second row's error would be a quarter of its size.
    assert (error[0].std(axis=1) / np.sqrt(columns) < [0.03, 0.12, 1e-9]).all()
