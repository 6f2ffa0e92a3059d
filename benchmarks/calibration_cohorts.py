"""The cohorts of the outlier calibration: who is in each, and who was planted there."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from haplotypes import DEMES, ISLANDS, PEOPLE, STRANGERS, Pool, rows_of

MISSING_SHARE = 0.005
# A person's share of each population.
Ancestry = dict[str, float]


@dataclass(frozen=True)
class Scenario:
    name: str
    ordinary: Callable[[int, np.random.Generator], list[Ancestry]]  # so many people
    planted: tuple[Ancestry, ...] = ()
    size: int = 1_000


def people(population: str, count: int) -> list[Ancestry]:
    return [{population: 1.0}] * count


def mixed(share: float, source: str = "far") -> Ancestry:
    return {"home": 1 - share, source: share}


def homogeneous(count: int, _: np.random.Generator) -> list[Ancestry]:
    return people("home", count)


def clusters(count: int, _: np.random.Generator) -> list[Ancestry]:
    third = count // 3
    return people("home", count - 2 * third) + people("near", third) + people("far", third)


def demes(count: int, _: np.random.Generator) -> list[Ancestry]:
    return [{DEMES[i % len(DEMES)]: 1.0} for i in range(count)]


def islands(count: int, _: np.random.Generator) -> list[Ancestry]:
    return [{ISLANDS[i % len(ISLANDS)]: 1.0} for i in range(count)]


def even_cline(count: int, random: np.random.Generator) -> list[Ancestry]:
    return [mixed(share) for share in random.random(count)]


def thinning_cline(count: int, random: np.random.Generator) -> list[Ancestry]:
    """Most people have little of the second ancestry, and ever fewer have more."""
    return [mixed(share) for share in random.beta(2, 6, count)]


def minorities(count: int, _: np.random.Generator) -> list[Ancestry]:
    small, large = max(count // 50, 20), max(count // 20, 20)
    return people("home", count - small - large) + people("far", small) + people("near", large)


FAR, NEAR, STRANGER = {"far": 1.0}, {"near": 1.0}, {STRANGERS[0.11]: 1.0}
SCENARIOS = [
    Scenario("homogeneous", homogeneous),
    Scenario("16 demes", demes),
    Scenario("even cline", even_cline),
    Scenario("thinning cline", thinning_cline),
    Scenario("minorities of 2% and 5%", minorities),
    Scenario("single foreigners", homogeneous, (FAR, NEAR, STRANGER)),
    Scenario("single foreigners, 16 demes", demes, (FAR, NEAR, STRANGER)),
    Scenario("foreign group of five", homogeneous, (NEAR,) * 5),
    Scenario("admixed, source absent", homogeneous, (mixed(0.5), mixed(0.25, "near"))),
    Scenario("admixed, one of the source", homogeneous, (FAR, *[mixed(0.5), mixed(0.25)] * 2)),
    Scenario("admixed, source a minority", minorities, (mixed(0.5), mixed(0.25)) * 2),
    Scenario("midway between clusters", clusters, (mixed(0.5), mixed(0.5, "near")) * 2),
    Scenario("off a cline", even_cline, (NEAR, {"home": 0.25, "far": 0.25, "near": 0.5}) * 2),
]
OTHER_SIZES = [
    Scenario("25 populations of eight", islands, size=200),
    Scenario("thinning cline", thinning_cline, size=200),
    Scenario("single foreigner", homogeneous, (NEAR,), size=200),
    Scenario("midway between clusters", clusters, (mixed(0.5),), size=200),
    Scenario("admixed, source a minority", minorities, (mixed(0.5), mixed(0.25)) * 4, size=3_000),
    Scenario("midway between clusters", clusters, (mixed(0.5), mixed(0.5, "near")) * 4, size=3_000),
    Scenario(
        "minorities, a group of 50, foreigners, admixed",
        minorities,
        (*[{DEMES[0]: 1.0}] * 50, STRANGER, {ISLANDS[24]: 1.0}, *[mixed(0.5), mixed(0.25)] * 4),
        size=10_000,
    ),
]


def draw(pool: Pool, scenario: Scenario, seed: int) -> np.ndarray:
    """Dosages (variants, size), the planted last. No stretch of a haplotype is used twice."""
    random, size = np.random.default_rng(seed), scenario.size
    cohort = [*scenario.ordinary(size - len(scenario.planted), random), *scenario.planted]
    unused = {name: list(random.permutation(rows_of(name))) for name in PEOPLE}
    tract = pool.tract
    tracts = int(tract.max()) + 1
    dosages = np.empty((size, len(tract)), np.int8)
    for person, ancestry in enumerate(cohort):
        rows = [unused[name].pop() for name in ancestry for _ in range(2)]
        alleles = pool.alleles(rows)
        if len(ancestry) > 1:
            limits = np.cumsum(list(ancestry.values()))[:-1] * 2 * tracts
            sources = np.searchsorted(limits, random.permutation(2 * tracts) + 0.5)
            chosen = 2 * sources.reshape(2, tracts) + np.arange(2)[:, None]
            alleles = np.take_along_axis(alleles, chosen[:, tract], axis=0)
        dosages[person] = alleles[0] + alleles[1]
    dosages.ravel()[random.integers(0, dosages.size, int(MISSING_SHARE * dosages.size))] = -1
    return dosages.T
