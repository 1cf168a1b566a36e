"""Targets and controllers. They write controls, which actuators turn into forces."""
