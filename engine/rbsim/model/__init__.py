"""From a Spec to ordered, indexed arrays."""
