"""Finding the limbs of a figure among a rig's bones, and which hangs from which. All is in the rest pose."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache

import bpy
import numpy as np

from ..blender.units import Array
from . import limb_kinds as kinds

Bone = bpy.types.PoseBone
# Of the skeleton's size: a bone that reaches less far with all under it only rides along; and no distance.
_SHORTEST, _SAME = 0.03, 1e-3
# Cosines: of two bones that lie on one another, and of two parts of one limb.
_PARALLEL, _IN_LINE = 0.999, 0.99


def _head_of(bone: Bone) -> Array:
    return np.array(bone.bone.head_local)


def _tail_of(bone: Bone) -> Array:
    return np.array(bone.bone.tail_local)


def _axes_of(bone: Bone) -> Array:
    return np.array(bone.bone.matrix_local)[:3, :3]


def _unit(vector: Array) -> Array:
    return vector / (float(np.linalg.norm(vector)) or 1.0)


class Anatomy:
    """The limbs of the whole figure, or the chosen bones. `weighted` are the bones that move some skin.

    Attributes:
        limbs: each with the limb that it hangs from, which comes before it.
        kinds: of the limbs.
        is_whole: whether they are a figure that falls, and not a part of one such as a tail.
        mounts: for the bones that are joined at their tails, the bone that is there.
        size: the greatest extent of the skeleton.
    """

    def __init__(self, armature: bpy.types.Object, chosen: list[Bone], weighted: Collection[Bone]) -> None:
        deforming = _deforming(armature, weighted)
        self._trusts_tails = _tails_meet_heads(deforming)
        ends = [*map(_head_of, deforming), *(map(_tail_of, deforming) if self._trusts_tails else ())]
        self.size = float(np.ptp(ends, axis=0).max()) or deforming[0].bone.length
        self._flesh = chosen or deforming
        self._heads = np.array(list(map(_head_of, self._flesh)))
        self._lines = np.array([_axes_of(bone)[:, 1] for bone in self._flesh])
        self._twin = cache(self._find_twin)
        self._above: dict[Bone, Bone | None] = {}
        for bone in self._flesh:
            twins = filter(None, map(self._twin, bone.parent_recursive))
            self._above[bone] = next((twin for twin in twins if bone not in self._lineage(twin)), None)
        named = set(map(kinds.kind_of, self._flesh))
        self.is_whole = not chosen or {kinds.TRUNK, kinds.THIGH} <= named
        self.mounts: dict[Bone, Bone] = {}
        for top in (bone for bone in self._flesh if self._trusts_tails and bone.parent not in self._flesh):
            self._turn_round(top, deforming)
        if self.is_whole:
            self._join_up()
        bones = set(chosen or self._main_bones(weighted))
        self.limbs = {
            bone: next(filter(bones.__contains__, self._lineage(self._above[bone])), None)
            for bone in sorted(bones, key=lambda bone: (len(list(self._lineage(bone))), bone.name))
        }
        arms = [limb for limb in self.limbs if kinds.kind_of(limb) is kinds.ARM]
        fork = next(
            (link for arm in arms for link in self._lineage(arm) if kinds.kind_of(link) is kinds.TRUNK), None
        )
        self.kinds = {bone: self._kind_of(bone, fork) for bone in self.limbs}

    def limb_of(self, bone: Bone) -> Bone | None:
        """The limb that any bone belongs to."""
        nearest = next(filter(None, map(self._twin, (bone, *bone.parent_recursive))), None)
        return next(filter(self.limbs.__contains__, self._lineage(nearest)), None)

    def below(self, limb: Bone) -> list[Bone]:
        """It and the limbs that hang from it."""
        return [other for other in self.limbs if limb in self._lineage(other)]

    def tip_of(self, limb: Bone) -> Array:
        """Where it ends, in its own frame. An importer's guess at a bone's tail may be far off."""
        if limb in self.mounts:
            return np.array([0, limb.bone.length, 0])
        head, above, kind = _head_of(limb), self.limbs[limb], self.kinds[limb]
        following = [other for other, parent in self.limbs.items() if parent == limb]
        in_trunk = [
            other for other in following if self.kinds[other] in (kinds.TRUNK, kinds.NECK, kinds.HEAD)
        ]
        heads = np.reshape([_head_of(other) for other in in_trunk or following or limb.children], (-1, 3))
        heads = heads[np.linalg.norm(heads - head, axis=1) > _SAME * self.size]
        misses = np.linalg.norm(heads - _tail_of(limb), axis=1)
        if misses.min(initial=np.inf) < 0.25 * limb.bone.length or (
            self._trusts_tails and len(following) != 1
        ):
            tip = _tail_of(limb)
        elif len(heads):
            tip = heads.mean(axis=0)
        else:
            line = _unit(head - _head_of(above)) if above else _axes_of(limb)[:, 1]
            is_along_y = above is None or _axes_of(above)[:, 1] @ line > 0.9
            length = (
                np.linalg.norm(head - _head_of(above))
                if above and kind is kinds.OTHER
                else kind.length * self.size
            )
            tip = head + (_axes_of(limb)[:, 1] if is_along_y else line) * length
        return np.asarray((tip - head) @ _axes_of(limb))

    def _lineage(self, bone: Bone | None) -> Iterator[Bone]:
        while bone is not None:
            yield bone
            bone = self._above.get(bone)

    def _find_twin(self, bone: Bone) -> Bone | None:
        """A control rig hangs its parts from copies of the deforming bones."""
        if bone in self._flesh:
            return bone
        is_same = np.linalg.norm(self._heads - _head_of(bone), axis=1) < _SAME * self.size
        found = np.flatnonzero(is_same & (self._lines @ _axes_of(bone)[:, 1] > _PARALLEL))
        return self._flesh[int(found[0])] if found.size else None

    def _turn_round(self, top: Bone, deforming: list[Bone]) -> None:
        """Mend a chain that runs from its tip to the body, as the tails of Rigify's animals do."""
        chain = [top]
        while (
            len(
                onward := [
                    bone for bone in chain[-1].children if bone.bone.use_connect and bone in self._flesh
                ]
            )
            == 1
        ):
            chain += onward
        rest = [bone for bone in deforming if top not in (*self._lineage(bone), *bone.parent_recursive)]
        if len(chain) < 2 or len(rest) <= len(chain) or top.parent is None:
            return
        from_head, from_tail = self._gaps(np.array([_head_of(top), _tail_of(chain[-1])]), rest)
        if 4 * from_tail.min() + _SHORTEST * self.size < from_head.min():
            for bone, mount in zip(chain, [*chain[1:], rest[from_tail.argmin()]], strict=True):
                self.mounts[bone], self._above[bone] = mount, mount if mount in self._flesh else None

    def _gaps(self, points: Array, bones: list[Bone]) -> Array:
        """(points, bones): how far apart they are. Of bones that meet at a point, the one that ends there is nearer."""
        heads = np.array(list(map(_head_of, bones)))
        arms, ways = (
            points[:, None] - heads,
            (np.array(list(map(_tail_of, bones))) - heads) * self._trusts_tails,
        )
        along = ((arms * ways).sum(axis=2) / np.maximum((ways**2).sum(axis=1), 1e-30)).clip(0, 1)
        return np.asarray(np.linalg.norm(arms - along[..., None] * ways, axis=2) - _SAME * self.size * along)

    def _join_up(self) -> None:
        """Hang each loose piece from the nearest bone, outward from the trunk."""
        pieces: dict[Bone, list[Bone]] = {}
        for bone in self._flesh:
            pieces.setdefault(list(self._lineage(bone))[-1], []).append(bone)
        middle = self._heads.mean(axis=0)

        def rank(top: Bone) -> tuple[bool, int, float]:
            is_trunk = kinds.kind_of(top) is kinds.TRUNK and not kinds.is_filler(top)
            return is_trunk, len(pieces[top]), -float(np.linalg.norm(_head_of(top) - middle))

        joined = pieces.pop(max(pieces, key=rank))
        details = {bone for bone in self._flesh if any(map(kinds.is_detail, self._lineage(bone)))}
        while pieces:
            gaps = self._gaps(np.array(list(map(_head_of, pieces))), joined)
            # All that hangs from a detail is one.
            gaps += self.size * np.outer(
                [top not in details for top in pieces], [bone in details for bone in joined]
            )
            piece, nearest = np.unravel_index(gaps.argmin(), gaps.shape)
            self._above[top := list(pieces)[piece]] = joined[nearest]
            joined += pieces.pop(top)

    def _main_bones(self, weighted: Collection[Bone]) -> list[Bone]:
        under: dict[Bone, list[Bone]] = {bone: [] for bone in self._flesh}
        for bone in self._flesh:
            for link in self._lineage(bone):
                under[link].append(bone)
        has_skin = _is_skinned(self._flesh, weighted)

        def matters(bone: Bone) -> bool:
            ends = [_tail_of(link) if self._trusts_tails else _head_of(link) for link in under[bone]]
            reach = np.linalg.norm(ends - _head_of(bone), axis=1).max()
            if not self._trusts_tails and (above := self._above[bone]):
                reach += np.linalg.norm(_head_of(bone) - _head_of(above))
            is_skinned = not has_skin or any(link in weighted for link in under[bone])
            is_detail = any(map(kinds.is_detail, self._lineage(bone))) or self._is_segment(bone, under[bone])
            is_named = bone in weighted and kinds.kind_of(bone) is not kinds.OTHER
            return is_skinned and not is_detail and (is_named or reach >= _SHORTEST * self.size)

        return [bone for bone in self._flesh if self._above[bone] is None or matters(bone)]

    def _is_segment(self, bone: Bone, under: list[Bone]) -> bool:
        """Whether it is a further part of an arm or a leg, which only spreads its twist."""
        above, kind = self._above[bone], kinds.kind_of(bone)
        if kinds.is_filler(bone) or above is None:
            return kinds.is_filler(bone)
        if kind is not kinds.kind_of(above) or kind not in (
            kinds.ARM,
            kinds.FOREARM,
            kinds.THIGH,
            kinds.SHIN,
        ):
            return False
        onward = [_head_of(link) for link in under if self._above[link] == bone] or [_tail_of(bone)]
        return bool(
            bone.name.startswith(above.name)
            and _unit(onward[0] - _head_of(bone)) @ _unit(_head_of(bone) - _head_of(above)) > _IN_LINE
        )

    def _kind_of(self, limb: Bone, fork: Bone | None) -> kinds.Kind:
        """A spine that goes on past the `fork`, where the arms leave it, is the neck and the head."""
        kind = kinds.kind_of(limb)
        if kind is kinds.TRUNK and fork in list(self._lineage(limb))[1:]:
            return kinds.NECK if len(self.below(limb)) > 1 else kinds.HEAD
        return kind


def _deforming(armature: bpy.types.Object, weighted: Collection[Bone]) -> list[Bone]:
    """After an import all bones count as deforming, so names and weights must tell."""
    bones = sorted(armature.pose.bones, key=lambda bone: len(bone.parent_recursive))
    found = [bone for bone in bones if bone.bone.use_deform] or bones
    found = [bone for bone in found if bone in weighted or not kinds.is_helper(bone)] or found
    if not _is_skinned(found, weighted):
        return found
    kept: set[Bone] = set()
    for bone in found:
        if bone in weighted or bone.parent in kept or sum(child in weighted for child in bone.children) > 1:
            kept.add(bone)
    return [bone for bone in found if bone in kept]


def _is_skinned(bones: list[Bone], weighted: Collection[Bone]) -> bool:
    """A hat alone, say, tells nothing of the figure."""
    return len(weighted) >= min(10, len(bones) / 2)


def _tails_meet_heads(bones: list[Bone]) -> bool:
    meet = [
        min(np.linalg.norm(_head_of(child) - _tail_of(bone)) for child in bone.children)
        < 0.25 * bone.bone.length
        for bone in bones
        if bone.children
    ]
    return bool(sum(meet) >= 0.6 * len(meet))
