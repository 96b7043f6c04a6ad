"""What benchmarks/naming.py compares with: the same methods, written plainly."""

import mesa
import numpy as np


def plain_frontier(beliefs, prior, betas, tolerance_bits):
    """Reverse annealing with the textbook iteration, merging equal words after each beta."""
    own = (beliefs * np.log(beliefs + 1e-300)).sum(axis=1, keepdims=True)
    naming, namings = np.eye(len(prior)), []
    for beta in betas[::-1]:
        last = np.inf
        for _ in range(5000):
            usage = prior @ naming
            listener = (naming * prior[:, None] / usage).T @ beliefs
            logits = np.log(usage) - beta * (own - beliefs @ np.log(listener + 1e-300).T)
            top = logits.max(axis=1, keepdims=True)
            naming = np.exp(np.maximum(logits - top, -200))
            totals = naming.sum(axis=1, keepdims=True)
            naming /= totals
            cost = -prior @ (top + np.log(totals))[:, 0] / beta / np.log(2)
            if last - cost < tolerance_bits:
                break
            last = cost
        roots = np.sqrt(listener)
        first_alike = (roots @ roots.T > 1 - 1e-4).argmax(axis=1)
        naming = naming @ (first_alike[:, None] == np.unique(first_alike))
        naming = naming[:, prior @ naming > 1e-7]
        namings.append(naming / naming.sum(axis=1, keepdims=True))
    return namings[::-1]


class Learner(mesa.Agent):
    """The reinforcement learner, with a count of units for each chip and word."""

    def __init__(self, model, chips, words, units):
        super().__init__(model)
        self.words = range(words)
        self.counts = [[0] * words for _ in range(chips)]
        for counts in self.counts:
            for word in self.random.choices(self.words, k=units):
                counts[word] += 1

    def name(self, chip):
        return self.random.choices(self.words, self.counts[chip])[0]

    def move(self, chip, source, target):
        self.counts[chip][source] -= 1
        self.counts[chip][target] += 1

    def reinforce(self, chip, word):
        donors = [other for other in self.words if other != word and self.counts[chip][other]]
        if donors:
            self.move(chip, self.random.choice(donors), word)

    def weaken(self, chip, word):
        other = self.random.randrange(len(self.words) - 1)
        self.move(chip, word, other + (other >= word))


class MesaKomarova(mesa.Model):
    """The slides' population game on a ring; a step is one game."""

    def __init__(self, agents, chips, k_sim, words, units):
        super().__init__(rng=0)
        self.chips, self.k_sim = chips, k_sim
        self.learners = list(Learner.create_agents(self, agents, chips, words, units))

    def step(self):
        pair = self.random.sample(self.learners, 2)
        chips = self.random.sample(range(self.chips), 2)
        gap = abs(chips[0] - chips[1])
        near = min(gap, self.chips - gap) <= self.k_sim
        names = [[agent.name(chip) for chip in chips] for agent in pair]
        won = [(first == second) == near for first, second in names]
        if not any(won):
            for agent, used in zip(pair, names, strict=True):
                for chip, word in zip(chips, used, strict=True):
                    agent.weaken(chip, word)
            return
        teacher = 0 if won[0] else 1
        for chip, taught, own in zip(chips, names[teacher], names[1 - teacher], strict=True):
            pair[1 - teacher].move(chip, own, taught)
            pair[teacher].reinforce(chip, taught)
