"""The steps for the plots that follow the columns that the user has chosen."""

from engine.analyses.profiles import ModelProfile, leading_columns, profile_of
from engine.pipeline.core import Core


def _columns(core: Core) -> tuple[int, ...]:
    """Those chosen that are still in use, then the most telling. A classifier has two."""
    places = {feature.name: at for at, feature in enumerate(core.data.features)}
    chosen = [places[name] for name in core.study.shown if name in places]
    leading = core.call(leading_columns, core.data, core.plan)
    numbers = [at for at in leading if not core.data.features[at].is_category]
    return tuple(dict.fromkeys([*chosen, *numbers, *leading]))[: 2 if core.data.classes else 1]


def shown(core: Core) -> tuple[str, ...]:
    return tuple(core.data.features[at].name for at in _columns(core))


def profile(core: Core) -> ModelProfile:
    return core.run(profile_of, core.final, core.data, core.plan, core.metric, _columns(core))
