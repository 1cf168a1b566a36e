"""A loop of one's own."""


class Stepper:
    pass


class Steppers:
    pass
