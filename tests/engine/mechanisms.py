"""Mechanisms of any size, for tests and benchmarks. Nothing in them collides."""

import numpy as np

import rbsim

Y = (0, 1, 0)


def add_rod(spec, name, parent, position, along, joint, mass=1.0):
    """A thin rod that reaches from its origin by `along`."""
    along = np.array(along, dtype=float)
    inertia = mass * (1.001 * (along @ along) * np.eye(3) - np.outer(along, along)) / 12
    shape = {"mass": mass, "center_of_mass": along / 2, "inertia": inertia}
    spec.add_body(name, parent, position=position, joint=joint, collides=False, **shape)


def crank(angle):
    return 0.4 * np.stack([np.sin(angle), 0 * angle, -np.cos(angle)], axis=-1)


def ladder(count, angle=0.4, on_cart=False):
    """Hanging cranks whose tips are tied by massless rods. They swing as one."""
    spec, tip = rbsim.Spec(), crank(angle)
    spec.add_body("base", joint=rbsim.Prismatic(axis=(1, 0, 0)) if on_cart else rbsim.Fixed(), mass=count)
    for n in range(count + 1):
        add_rod(spec, f"crank{n}", "base", (0.3 * n, 0, 0), tip, rbsim.Revolute(Y))
        if n:
            spec.add_loop(f"crank{n}", f"crank{n - 1}", joint=rbsim.Distance(tip), other_anchor=tip)
    return spec


def four_bars(count, angle=0.4):
    """Parallelograms of hinges in one deep tree, each crank pinned to the world."""
    spec, tip = rbsim.Spec(), crank(angle)
    add_rod(spec, "crank0", None, (0, 0, 0), tip, rbsim.Revolute(Y))
    for n in range(1, count + 1):
        start = tip if n == 1 else (0.3, 0, 0)
        add_rod(spec, f"bar{n}", "crank0" if n == 1 else f"bar{n - 1}", start, (0.3, 0, 0), rbsim.Revolute(Y))
        add_rod(spec, f"crank{n}", f"bar{n}", (0.3, 0, 0), -tip, rbsim.Revolute(Y))
        spec.add_loop(f"crank{n}", joint=rbsim.Revolute(Y, anchor=-tip))
    return spec


def scissors(count, angle=0.6):
    """Hanging lazy tongs: two zigzags of 1 m rods, hinged where they cross, at `angle` below the level."""
    spec, (x, z) = rbsim.Spec(), (np.cos(angle), -np.sin(angle))
    for n in range(count):
        for side, sign in (("a", (-1) ** n), ("b", -((-1) ** n))):
            along = np.array([sign * x, 0, z])
            if n:
                start = np.array([-sign * x, 0, z])
                add_rod(spec, f"{side}{n}", f"{side}{n - 1}", start, along, rbsim.Revolute(Y))
            else:
                add_rod(spec, f"{side}0", None, -along / 2, along, rbsim.Revolute(Y, anchor=along / 2))
        if n:
            spec.add_loop(f"b{n}", f"a{n}", joint=rbsim.Revolute(Y, anchor=along / 2))
    return spec


def truss(count):
    """A cross-braced, and so redundant, girder of free rods that swings from one ball joint."""
    spec, first = rbsim.Spec(), {(0, 0): (None, None)}
    bars = [((0, 0), (0, 1))]
    for n in range(count):
        bars += [((n, a), (n + 1, b)) for a in (0, 1) for b in (0, 1)] + [((n + 1, 0), (n + 1, 1))]
    for index, ends in enumerate(bars):
        start, end = (np.array([0.5 * level, 0, -0.5 * n]) for n, level in ends)
        add_rod(spec, f"bar{index}", None, start, end - start, rbsim.Free())
        for node, anchor in zip(ends, (0 * start, end - start), strict=True):
            if node in first:
                spec.add_loop(f"bar{index}", first[node][0], joint=rbsim.Spherical(anchor=anchor))
            first.setdefault(node, (f"bar{index}", anchor))
    return spec


def net(count, width=None):
    """Beads on a sloping grid of about `count` rods, hung by its upper edge."""
    spec = rbsim.Spec()
    width = width or round((count / 2) ** 0.5)
    for i in range(round(count / 2 / width) + 1):
        for j in range(width):
            place = (0.08 * i, 0.1 * j, -0.06 * i + 0.02 * (j % 2))
            joint = rbsim.Free() if i else rbsim.Fixed()
            spec.add_body(
                f"{i},{j}", position=place, joint=joint, mass=0.1, inertia=[1e-4] * 3, collides=False
            )
            for other in [f"{i - 1},{j}"] * (i > 0) + [f"{i},{j - 1}"] * (i > 0 and j > 0):
                spec.add_loop(f"{i},{j}", other, joint=rbsim.Distance())
    return spec


def free_chain(count):
    """Free rods in a hanging zigzag, joined only by loops."""
    spec, place = rbsim.Spec(), np.zeros(3)
    for n in range(count):
        along = crank(0.1 + 0.2 * (-1) ** n)
        add_rod(spec, f"rod{n}", None, place, along, rbsim.Free())
        spec.add_loop(f"rod{n}", f"rod{n - 1}" if n else None, joint=rbsim.Spherical())
        place = place + along
    return spec


def gears(count, friction=0.0):
    """Wheels of 1 kg m^2 that turn at 1, -2, 1, -2, ... times the first, which has a torque of `count`."""
    spec = rbsim.Spec(gravity=(0, 0, 0))
    for n in range(count + 1):
        spec.add_body(f"gear{n}", joint=rbsim.Revolute(friction=friction), mass=1, inertia=[1] * 3)
        if n:
            spec.add_coupling(f"gear{n}", f"gear{n - 1}", ratio=-2 if n % 2 else -0.5)
    spec.add_motor("gear0", target=count)
    return spec


def stiff_chain(count, **settings):
    """A level chain of 0.1 m rods whose hinges have limits or friction."""
    spec = rbsim.Spec()
    for n in range(count):
        parent = f"rod{n - 1}" if n else None
        add_rod(spec, f"rod{n}", parent, (0.1 * (n > 0), 0, 0), (0.1, 0, 0), rbsim.Revolute(Y, **settings))
    return spec


def random_mechanism(seed, bodies=None, bounded=True):
    """A tree at rest with random loops, couplings, limits and dry friction, and masses from 0.01 to 100 kg."""
    rng, spec, simple = np.random.default_rng(seed), rbsim.Spec(), []
    count, is_flat = bodies or rng.integers(3, 13), rng.random() < 0.3
    plane = rng.normal(size=3)

    def axis():
        return plane if is_flat else rng.normal(size=3)

    for n in range(count):
        kind = rng.choice(
            ["hinge", "slider", "ball", "free"], p=(1, 0, 0, 0) if is_flat else (0.5, 0.1, 0.3, 0.1)
        )
        reach = rng.uniform(0, 0.6, 2) * (rng.random(2) < 0.7)
        settings = (
            {"limits": (-reach[0], reach[1])} if bounded and (kind == "slider" or rng.random() < 0.5) else {}
        )
        mass = 10 ** rng.uniform(-2, 2)
        if bounded and rng.random() < 0.25:
            settings["friction"] = mass * rng.random()
        joint = rbsim.Free()
        if kind == "ball":
            joint = rbsim.Spherical(**({"cone": 0.2 + reach[0]} if "limits" in settings else {}))
        elif kind != "free":
            joint = (
                rbsim.Revolute(axis(), **settings) if kind == "hinge" else rbsim.Prismatic(axis(), **settings)
            )
            simple.append(f"b{n}")
        parent = f"b{max(0, n - rng.integers(1, 4))}" if n and kind != "free" else None
        shape = {"center_of_mass": rng.uniform(-0.2, 0.2, 3), "inertia": mass * rng.uniform(0.02, 0.04, 3)}
        spec.add_body(f"b{n}", parent, position=rng.uniform(-0.5, 0.5, 3), joint=joint, mass=mass, **shape)
    for _ in range(rng.integers(1, 2 + count // 3)):
        body, other = rng.choice(count + 1, 2, replace=False)
        body, other = f"b{min(body, other)}", f"b{max(body, other)}" if max(body, other) < count else None
        anchor = rng.uniform(-0.3, 0.3, 3)
        if rng.random() < 0.4:
            spec.add_loop(body, other, joint=rbsim.Distance(anchor))
        else:
            is_ball = rng.random() < 0.6
            spec.add_loop(
                body, other, joint=rbsim.Spherical(anchor) if is_ball else rbsim.Revolute(axis(), anchor)
            )
    for _ in range(rng.integers(0, 3) if len(simple) > 1 else 0):
        spec.add_coupling(*map(str, rng.choice(simple, 2, replace=False)), ratio=rng.uniform(-3, 3))
    return spec
