"""Who a seed is, and how they look on one visit."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from trilume.core.arrays import Array
from trilume.core.devices.simulated.mesh import Material, PaintedMesh, coat
from trilume.core.devices.simulated.people import canvas, coverings, hair, skin
from trilume.core.devices.simulated.people.canvas import SHAPE, Patch, noise, ramp
from trilume.core.devices.simulated.people.expressions import EXPRESSIONS, crease, move_weights
from trilume.core.devices.simulated.people.model import EYES, MOUTH, SKIN, STEP_MM, TEETH, head_model
from trilume.core.devices.simulated.raster import vertex_normals
from trilume.core.devices.simulated.sheet import Placement

COVERINGS = "glasses", "sunglasses", "mask", "fringe", "beard"
PIVOT_MM = np.array([0, -20, -30], np.float32)
"""The middle of the face, from between the eyes: the point that a `Placement` positions."""
_BODY_FOLLOWS = 0.35
_NECK_MM = np.array([0, -130, -95])
_COLLAR = Patch(160, -140, -208)


@dataclass(frozen=True, eq=False)
class Identity:
    """What stays the same from one visit to the next."""

    tone: float
    """From 0, very dark skin, to 1, very light."""
    points_mm: Array
    paint: Array
    relief_mm: Array
    eye: Array
    hair_colour: Array
    loose_hair: list[PaintedMesh]
    shininess: float
    sheen: float


@lru_cache(maxsize=4)
def identity_of(seed: int) -> Identity:
    """One seed is always the same person."""
    rng, model = np.random.default_rng(seed), head_model()
    tone = rng.uniform()
    weights = rng.standard_normal(len(model.identities), np.float32).clip(-2.8, 2.8)
    points = model.mean_mm + np.einsum("i,ijk->jk", weights * STEP_MM, model.identities)
    points *= np.exp(rng.normal(0, 0.015))
    vertices = model.parts[SKIN].vertices
    surface = points[vertices]
    # Real faces are not quite within any model of a hundred modes.
    surface += canvas.at_vertices(0.22 * noise(rng, SHAPE, 9))[:, None] * _free_normals()

    skin_colour, hair_colour = skin.skin_colour(rng, tone), hair.hair_colour(rng, tone)
    paint, relief = skin.painted_skin(rng, skin_colour, hair_colour), skin.skin_relief(rng)
    loose_hair = hair.grow_hair(rng, paint, relief, surface, hair_colour)
    points[vertices] = surface
    neckline = -rng.uniform(150, 166) - rng.uniform(15, 36) * canvas.bell(_COLLAR.x, 60)
    cloth = np.exp(rng.uniform(-3.6, -1.3) + rng.normal((-0.15, 0, 0.2), 0.3))
    _COLLAR.paint(paint, ramp(_COLLAR.y - neckline, 1, -1), [*cloth, 0, 0, Material.CLOTHES])
    eye = skin.painted_eye(rng, tone)
    return Identity(
        tone, points, paint, relief, eye, hair_colour, loose_hair, rng.uniform(25, 70), rng.uniform(0.1, 0.5)
    )


@lru_cache(maxsize=2)
def figure_of(seed: int, expression: str, strength: float, wearing: tuple[str, ...], variant: int) -> list[PaintedMesh]:
    """A person who faces the camera, with the origin between the eyes. The skin comes first, and then the eyes."""
    identity, model = identity_of(seed), head_model()
    rng = np.random.default_rng([seed, variant, EXPRESSIONS.index(expression)])
    weights = move_weights(rng, expression, strength)
    points = identity.points_mm.copy()
    for name, weight in weights.items():
        points += np.float32(weight * STEP_MM) * model.moves[name]
    surface, paint, relief = points[model.parts[SKIN].vertices], identity.paint, identity.relief_mm.copy()
    crease(np.random.default_rng([seed, 1]), relief, weights)

    def chosen(covering: str) -> np.random.Generator:
        return np.random.default_rng([variant, COVERINGS.index(covering), 2])

    if "beard" in wearing:
        paint = paint.copy()
        surface += hair.grow_beard(chosen("beard"), paint, relief, identity.hair_colour)[:, None] * _free_normals()
    head = replace(
        _part(SKIN, surface, canvas.skin_texels(), paint),
        slopes=canvas.slopes_of(relief),
        shininess=identity.shininess,
        sheen=identity.sheen,
        casts_shadows=True,
    )
    eyes, teeth, mouth = (points[model.parts[part].vertices] for part in (EYES, TEETH, MOUTH))
    # An eye draws back as it closes, or it would show through the lid.
    eyes[:, 2] -= 2 * weights.get("eyeBlink_L", 0)
    meshes = [head, replace(_part(EYES, eyes, _eye_texels(), identity.eye), shininess=500), *identity.loose_hair]
    meshes.append(_in_mouth(TEETH, teeth, (0.5, 0.45, 0.35), 0.08))
    meshes.append(_in_mouth(MOUTH, mouth, (0.26, 0.07, 0.07), 0.03))
    if "fringe" in wearing:
        meshes.append(hair.fringe(chosen("fringe"), surface, identity.hair_colour))
    if "mask" in wearing:
        meshes += coverings.mask(chosen("mask"), surface)
    if kind := next((kind for kind in ("sunglasses", "glasses") if kind in wearing), None):
        meshes += coverings.glasses(chosen(kind), surface, float(abs(eyes[:, 0]).mean()), kind == "sunglasses")
    return meshes


def posed(figure: list[PaintedMesh], placement: Placement) -> list[PaintedMesh]:
    """The figure in the camera's axes. The shoulders turn less than the head, and the eyes stay near the lens."""
    rotation, eyes_mm = placement.rotation, eyes_position(placement)
    head = replace(placement, position_mm=tuple(eyes_mm))
    body = Placement(_BODY_FOLLOWS * placement.yaw_deg, 0, _BODY_FOLLOWS * placement.roll_deg)
    body = replace(body, position_mm=tuple(eyes_mm + (rotation - body.rotation) @ _NECK_MM))
    turned, eyes, *rest = (mesh.placed(head) for mesh in figure)
    still, share = figure[0].placed(body), _body_share()
    points = turned.points_mm + share * (still.points_mm - turned.points_mm)
    normals = turned.normals + share * (still.normals - turned.normals)
    gaze = (-eyes_mm / np.linalg.norm(eyes_mm)) @ rotation
    glance = (8 / skin.EYE_TEXEL_MM * gaze[:2] * (-1, 0.5)).astype(np.float32)
    return [replace(turned, points_mm=points, normals=normals), replace(eyes, texels=eyes.texels + glance), *rest]


def eyes_position(placement: Placement) -> Array:
    """Where the point between the eyes is, in the camera's axes."""
    return placement.position_mm - placement.rotation @ PIVOT_MM


def _part(number: int, points_mm: Array, texels: Array, paint: Array) -> PaintedMesh:
    part = head_model().parts[number]
    return PaintedMesh(
        points_mm, vertex_normals(points_mm, part.triangles), part.triangles, texels, paint, part.openness
    )


def _in_mouth(number: int, points_mm: Array, colour: tuple[float, float, float], gloss: float) -> PaintedMesh:
    texels = np.zeros((len(points_mm), 2), np.float32)
    mesh = _part(number, points_mm, texels, coat(colour, gloss, 0, Material.FACE))
    return replace(mesh, openness=0.55 * ramp(head_model().parts[number].mean_mm[:, 2], -25, 15), shininess=120)


@cache
def _eye_texels() -> Array:
    x, y, z = head_model().parts[EYES].mean_mm.T
    apex = z > z.max() - 0.5
    offsets = np.stack([x - np.sign(x) * abs(x[apex]).mean(), y[apex].mean() - y], 1)
    return offsets / skin.EYE_TEXEL_MM + skin.EYE_TEXELS / 2


@cache
def _free_normals() -> Array:
    """The mean skin's normals, fading to nothing in creases, where moving along them would tangle it."""
    part = head_model().parts[SKIN]
    return vertex_normals(part.mean_mm, part.triangles) * ramp(part.openness, 0.3, 0.8)[:, None]


@cache
def _body_share() -> Array:
    _, y, z = head_model().parts[SKIN].mean_mm.T
    return np.repeat(ramp(y + 0.35 * (z + 30), -125, -190)[:, None], 3, 1)
