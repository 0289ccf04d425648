"""Each method's options. They stand apart from the methods so that checking a config loads no numerics."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def _not_vanishing(value: float) -> float:
    if value < 1e-12:
        raise ValueError("should be at least 1e-12")
    return value


AboveZero = Annotated[float, Field(gt=0), AfterValidator(_not_vanishing)]
Positive = Annotated[float, Field(gt=0, le=1e9), AfterValidator(_not_vanishing)]
Strengths = Annotated[tuple[Positive, ...], Field(min_length=1, max_length=100)]
Count = Annotated[int, Field(ge=2, le=1_000_000)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Solved(Options):
    solver: Literal["compiled", "cvxpy"] = "compiled"


class CrossValidated(Options):
    folds: Annotated[int, Field(ge=2, le=100)] = 10


class Sampled(Options):
    draws: Count = 1000


class Pooled(Options):
    draws: Annotated[int, Field(ge=20, le=100_000)] = 3200  # on a small network; a large one takes a quarter


class Mle(Options):
    epsilon: Positive = 1e-5


class Mapu(Options):
    strength: Positive = 1


class Mmf(CrossValidated):
    strengths: Strengths = (0.1, 0.25, 0.5, 1)


class Co(Mle, Solved):
    pass


class Cme(Mapu, Solved):
    pass


class Qmap(CrossValidated, Sampled):
    strengths: Strengths = tuple(range(1, 21))


class FcQmap(Qmap, Co):
    blend: Literal["cml", "mle"] = "cml"  # "mle" is plain qmap, projected


class PfCme(CrossValidated, Solved):
    max_strength: AboveZero | None = None  # None: chosen from `strengths`
    strengths: Strengths = (0.25, 0.5, 1, 2, 5, 10)
    raise_for: Literal["node", "block"] = "node"  # which rows get a higher bound where there is no solution
    method: Literal["convex", "sqp"] = "convex"
    entropy: Literal["maximise", "minimise"] = "maximise"  # "minimise" is equation 24's sign as printed


class Cdme(Mle):
    weight: Annotated[float, Field(ge=0, le=1)] = 0.3
    size: Count = 500
    candidates: Literal["bootstrap", "region"] = "bootstrap"
    tries: Count = 4000


class CmapPlus(Solved, Sampled):
    pass


class Camap(Qmap, Solved):
    pass


class Mfe(Mapu):
    decay: Positive = 2


class Penalised(Solved):
    penalty: Positive = 100


class Gde(Penalised, Mle):
    pass


class Hdp(Options):
    strength: Positive = 2  # the root's concentration, and the prior mean of the others
    draws: Count = 200


class Hls(Options):
    penalty: Positive = 1
    intercept: bool = False


class MplC(Options):
    strength: Positive = 1  # pseudo-counts a cell; 1 is the flat prior
    draws: Count = 300
