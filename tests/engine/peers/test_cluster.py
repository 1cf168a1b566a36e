"""A sweep on a real Dask cluster of worker processes on this machine."""

import os

import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from scenes import slider

import rbsim


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_sweep_survives_a_dying_worker_and_a_diverging_run(tmp_path):
    # Defined here, so that it is sent to the workers whole and not by the name of its module.
    class DiesOnce(WorkerPlugin):
        """The first worker to start a job is killed in it."""

        def __init__(self, mark):
            self.mark = mark

        def transition(self, key, start, finish, **_):
            if finish == "executing" and not self.mark.exists():
                self.mark.touch()
                os._exit(1)

    model, rates = slider(1, stiffness=1, speed=1).compile(), np.arange(1.0, 25)
    rates[5] = 1e5
    sweep = {"parameters": [("block", "stiffness")], "values": rates**2, "integrator": "rk4", "fps": 1}
    with pytest.warns(rbsim.ModelWarning, match="1 of 24"):
        here = rbsim.simulate_batch(model, 1, **sweep)
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
    ):
        client.register_plugin(DiesOnce(tmp_path / "died"))
        with pytest.warns(rbsim.ModelWarning, match="1 of 24 runs failed.*diverged"):
            there = rbsim.simulate_batch(model, 1, executor=client.get_executor(), **sweep)
    assert (tmp_path / "died").exists()
    assert np.array_equal(there.q, here.q, equal_nan=True)
    assert np.delete(there.q[:, -1, 0] - np.sin(rates) / rates, 5) == pytest.approx(0, abs=1e-8)
