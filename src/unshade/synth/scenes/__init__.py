"""Scene kinds. A kind is a function that fills a Stage and sets its `propose_camera`."""

from collections.abc import Callable

from unshade.synth.scenes.hall import build_hall
from unshade.synth.scenes.landscape import build_landscape
from unshade.synth.scenes.portrait import build_portrait
from unshade.synth.scenes.room import build_room
from unshade.synth.scenes.still_life import build_still_life
from unshade.synth.scenes.street import build_street
from unshade.synth.stage import Stage

SCENE_KINDS: dict[str, Callable[[Stage], None]] = {
    "room": build_room,
    "hall": build_hall,
    "portrait": build_portrait,
    "landscape": build_landscape,
    "still-life": build_still_life,
    "street": build_street,
}
