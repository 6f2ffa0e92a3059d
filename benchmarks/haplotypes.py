"""A pool of coalescent haplotypes from which cohorts are drawn, typed as by a SNP array."""

from dataclasses import dataclass
from pathlib import Path

import msprime
import numpy as np

CHROMOSOMES = 22
# A chromosome is made of unlinked stretches, since the coalescent's cost grows with length squared.
STRETCHES = 3
STRETCH_BP = 2_000_000
TRACT_BP = 1_000_000
SIZE = 10_000
# Far below the human rate, which thins the variants to an array's density.
MUTATION_RATE = 2.5e-9
PANEL = 100
PANEL_MAF = 0.05

CONTINENTS = {"home": 10_200, "near": 1_600, "far": 1_600}
DEMES = [f"deme{number}" for number in range(16)]
ISLANDS = [f"island{number}" for number in range(25)]
FST_STEPS = (0.02, 0.03, 0.04, 0.06, 0.08, 0.11, 0.15, 0.2, 0.27, 0.35, 0.45)
STRANGERS = {fst: f"stranger{number}" for number, fst in enumerate(FST_STEPS)}
PEOPLE = {
    **CONTINENTS,
    **dict.fromkeys(DEMES, 70),
    **dict.fromkeys(ISLANDS, 8),
    **dict.fromkeys(STRANGERS.values(), 10),
}


@dataclass(frozen=True)
class Pool:
    bits: np.ndarray  # (haplotypes, variants / 8) packed, population after population
    chromosome: np.ndarray  # (variants,) from 0
    position: np.ndarray  # (variants,)

    @property
    def tract(self) -> np.ndarray:
        """The tract (variants,) that each variant lies in. Admixture swaps whole tracts."""
        return (self.chromosome * STRETCHES * STRETCH_BP + self.position - 1) // TRACT_BP

    def alleles(self, rows: list[int]) -> np.ndarray:
        return np.unpackbits(self.bits[rows], axis=1, count=len(self.position))


def rows_of(population: str) -> np.ndarray:
    names = list(PEOPLE)
    start = 2 * sum(PEOPLE[name] for name in names[: names.index(population)])
    return start + np.arange(2 * PEOPLE[population])


def load_pool(folder: Path, seed: int) -> Pool:
    """Simulate the pool, unless an earlier call left it in `folder`."""
    path = folder / f"pool{seed}.npz"
    if not path.exists():
        count = CHROMOSOMES * STRETCHES
        alleles, sites = zip(*(_stretch(seed * count + i + 1) for i in range(count)), strict=True)
        places = np.concatenate([part + i * STRETCH_BP for i, part in enumerate(sites)])
        chromosome, offset = np.divmod(places, STRETCHES * STRETCH_BP)
        bits = np.packbits(np.concatenate(alleles), axis=0).T.copy()
        np.savez(path, bits=bits, chromosome=chromosome, position=offset + 1)
    with np.load(path) as arrays:
        return Pool(**arrays)


def _demography() -> msprime.Demography:
    """A tree of populations of one size. Each branches off its parent at a given Fst."""
    branches = {"near": ("home", 0.11), "far": ("home", 0.15)}
    branches |= {name: ("home", fst) for fst, name in STRANGERS.items()}
    branches |= {name: ("home", 0.03 + 0.003 * i) for i, name in enumerate(ISLANDS)}
    for i, name in enumerate(DEMES):
        branches[name] = ("home", 0.08) if i % 4 == 0 else (DEMES[i - i % 4], 0.01)
    demography = msprime.Demography()
    for name in PEOPLE:
        demography.add_population(name=name, initial_size=SIZE)
    for name, (parent, fst) in branches.items():
        # Hudson's Fst is t / (t + 2N) after t generations apart.
        time = 2 * SIZE * fst / (1 - fst)
        demography.add_mass_migration(time, source=name, dest=parent, proportion=1)
    demography.sort_events()
    return demography


def _stretch(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Alleles (variants, haplotypes) and positions of the variants common in a mixed panel."""
    trees = msprime.sim_ancestry(
        PEOPLE,
        demography=_demography(),
        sequence_length=STRETCH_BP,
        recombination_rate=1e-8,
        random_seed=seed,
    )
    trees = msprime.sim_mutations(trees, MUTATION_RATE, model="binary", random_seed=seed)
    panel = np.concatenate([rows_of(name)[:PANEL] for name in CONTINENTS])
    frequency = trees.genotype_matrix(samples=panel).mean(axis=1)
    trees = trees.delete_sites(np.flatnonzero(np.abs(frequency - 0.5) > 0.5 - PANEL_MAF))
    return trees.genotype_matrix().astype(np.uint8), trees.sites_position.astype(np.int64)
