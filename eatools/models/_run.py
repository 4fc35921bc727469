"""Run the chains side by side, and gather their draws."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eatools._parallel import progress_bar, thread_map
from eatools.models._chain import Floats, Sampler, scattered_start
from eatools.models._hidden import redraw_hidden
from eatools.models._setup import Mixture
from eatools.samples import SAMPLE

_MANY_ROWS = 500
_SWEEPS_PER_PRIOR = 10
_WORK_PER_STEP = 3e8  # about a tenth of a second between chances to stop


@dataclass(frozen=True)
class Schedule:
    """The keywords of ``sample_mixture`` that say which moves to make and which draws to keep."""

    samples: int
    burn_in: int
    thin: int
    gibbs: bool
    split_merge: int


@dataclass
class _Chain:
    number: int
    sampler: Sampler
    rng: np.random.Generator
    values: Floats
    prior: int = 0
    done: int = 0


class Run:
    """Advance all the chains in short steps. Their draws are stored chain after chain.

    The first half of burn-in settles under the best prior. From then on a chain takes the priors
    in turn, and redraws the hidden values at each change. It does not choose among them: each was
    fitted to some partition, so a chain that could choose would keep the one that flatters its own.
    """

    def __init__(
        self,
        mixture: Mixture,
        schedule: Schedule,
        streams: list[np.random.Generator],
        alpha: float,
        alpha_prior: tuple[float, float] | None,
    ) -> None:
        self.mixture, self.schedule, self.alpha_prior = mixture, schedule, alpha_prior
        values, samples = mixture.fit.values, schedule.samples
        self.counts = samples // len(streams) + (np.arange(len(streams)) < samples % len(streams))
        self.firsts = np.cumsum(self.counts) - self.counts
        self.settled = schedule.burn_in // 2
        self.total = schedule.burn_in + int(self.counts[0]) * schedule.thin
        self.labels = np.empty(
            (samples, len(values)), np.int16 if len(values) < 2**15 else np.int32
        )
        self.trace: Floats = np.empty((samples, 2))
        self.priors = np.empty(samples, np.int64)
        posterior = mixture.posterior(values, 0)

        def start(number: int) -> _Chain:
            rng = streams[number]
            labels = scattered_start(posterior.x[:, : values.shape[1]], mixture.categories, rng)
            return _Chain(number, Sampler(posterior, labels, alpha, rng, alpha_prior), rng, values)

        self.chains = thread_map(start, range(len(streams)))

    def finish(self, description: str | None) -> None:
        with progress_bar(self.total * len(self.chains), description) as bar:
            while chains := [chain for chain in self.chains if chain.done < self.total]:
                bar.update(sum(thread_map(self._step, chains)))

    def _step(self, chain: _Chain) -> int:
        """Do some work, whose amount must not depend on the clock. Return the sweeps made."""
        began, work = chain.done, 0.0
        while work < _WORK_PER_STEP and chain.done < self.total:
            done, clusters = chain.done, chain.sampler.n_clusters
            proposals, stop = self.schedule.split_merge, self.total
            if done < self.settled:  # the start's many cells are still to be merged
                proposals += min(2 * clusters, 100) if proposals else 0
                stop = min(done + max(5, done), self.settled)
            elif len(self.mixture.fit.priors) > 1:
                turn, since = divmod(done - self.settled, _SWEEPS_PER_PRIOR)
                stop = min(stop, done + _SWEEPS_PER_PRIOR - since)
                if not since:
                    self._change_prior(chain, turn)
            cost = chain.sampler.posterior.pass_cost * (clusters + 3 * proposals)
            chain.done = min(stop, done + max(1, int(_WORK_PER_STEP / cost)))
            self._sweep(chain, done, proposals)
            work += cost * (chain.done - done) + _WORK_PER_STEP / 200
        return chain.done - began

    def _change_prior(self, chain: _Chain, turn: int) -> None:
        mixture, priors = self.mixture, self.mixture.fit.priors
        chain.prior = (turn + chain.number * len(priors) // len(self.chains)) % len(priors)
        chain.values = redraw_hidden(
            chain.values, mixture.bounds, chain.sampler.labels, priors[chain.prior], chain.rng
        )
        chain.sampler.posterior = mixture.posterior(chain.values, chain.prior)

    def _sweep(self, chain: _Chain, start: int, proposals: int) -> None:
        burn_in, thin = self.schedule.burn_in, self.schedule.thin
        draw, phase = np.divmod(np.arange(start, chain.done) - burn_in, thin)
        keep = (draw >= 0) & (draw < self.counts[chain.number]) & (phase == thin - 1)
        rows = self.firsts[chain.number] + draw[keep]
        # Exact moves take very long to merge the large cells that a start cuts one cluster into.
        greedy = start < self.settled // 3 and len(chain.values) >= _MANY_ROWS
        labels, self.trace[rows] = chain.sampler.run(keep, self.schedule.gibbs, proposals, greedy)
        self.labels[rows[:, None], self.mixture.table.order] = labels
        self.priors[rows] = chain.prior

    def coords(self) -> dict[str, Any]:
        chain = np.repeat(np.arange(len(self.counts)), self.counts)
        coords = {
            "chain": chain,
            "draw": np.arange(len(chain)) - self.firsts[chain],
            "log_density": self.trace[:, 1],
            "prior": self.priors,
        } | ({"alpha": self.trace[:, 0]} if self.alpha_prior else {})
        return {name: (SAMPLE, values) for name, values in coords.items()}
