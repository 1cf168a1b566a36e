"""Seeded spatial quantities with no symmetry for a frame error to hide behind."""

import numpy as np

from rbsim.spatial import ForceVector, MotionVector, RigidInertia, Transform


class SpatialSamples:
    def __init__(self, seed):
        self.normal = np.random.default_rng(seed).standard_normal

    def motion(self):
        return MotionVector.from_array(self.normal(6))

    def force(self):
        return ForceVector.from_array(self.normal(6))

    def transform(self):
        return Transform(self.normal(3), self.normal(4))

    def inertia(self):
        points = self.normal((8, 3)) / 3
        tensor = np.sum(points**2) * np.eye(3) - points.T @ points
        return RigidInertia(1 + abs(self.normal()), self.normal(3), tensor)
