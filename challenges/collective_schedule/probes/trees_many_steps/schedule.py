"""Gives each block a tree, and grows new ones at the links' prices."""

import numpy as np

PASSES = 3
"""How often each block gets new trees to choose from."""
BATCH, TRIES = 12, 6
"""Blocks in a round, and trees for each."""
FIRST_SHARPNESS, LAST_SHARPNESS = 3, 70
STEP_FACTOR = {"allgather": 3, "allreduce": 3}
RIP_UP = 0.4
"""The share of a batch's own traffic that its prices leave out."""
HASTE = 0.7
"""How much a tree pays for an early edge, which leaves more steps for the edges below it."""
WASTE = 0.004
"""The price of time on a link that is not the busiest."""
MOVE_ROOT = 0.8
"""The share of new trees that try another root."""
NEVER = 1e9


def schedule(fabric):
    # More steps make a finer pipeline, and cost more barriers. A short trial tells the scale.
    trial = Plan(fabric, steps=6)
    trial.negotiate(passes=1)
    overhead = fabric["barrier_us"] + trial.latency.mean()
    steps = STEP_FACTOR[fabric["collective"]] * np.sqrt(trial.busy.max(axis=1).sum() / overhead)
    plan = Plan(fabric, steps=int(np.clip(round(steps), 6 if trial.reducing else 3, 24)))
    plan.negotiate(PASSES)
    return plan.transfers()


class Plan:
    def __init__(self, fabric, steps):
        self.draw = np.random.default_rng(0)
        self.ranks, self.steps = fabric["ranks"], steps
        self.reducing = fabric["collective"] == "allreduce"
        links = fabric["links"]
        self.block_us = np.float32([fabric["block_bytes"] / link["gb_per_s"] / 1000 for link in links])

        # Routes are padded to one length with a link that does not exist.
        hops = max(len(route) for row in fabric["routes"] for route in row)
        self.routes = np.array([[r + [len(links)] * (hops - len(r)) for r in row] for row in fabric["routes"]])
        self.crosses = np.float32((self.routes.reshape(-1, hops, 1) == np.arange(len(links))).any(axis=1))
        route_latency = self.crosses @ np.float32([link["latency_us"] for link in links])
        # A link is taken to wait as long as the average route through it.
        self.latency = route_latency @ self.crosses / np.maximum(1, self.crosses.sum(axis=0))

        blocks = self.ranks * fabric["blocks_per_rank"]
        self.root = np.arange(blocks) // fabric["blocks_per_rank"]
        self.turn = self.draw.integers(1, steps, blocks) if self.reducing else np.zeros(blocks, int)
        self.edges = [None] * blocks
        # Microseconds by step and link: of each block, and of all.
        self.use = np.zeros((blocks, steps, len(links)), np.float32)
        self.busy = np.tile(self.latency, (steps, 1))

    def negotiate(self, passes):
        blocks = len(self.root)
        orders = [self.draw.permutation(blocks) for _ in range(passes)]
        batches = [order[start : start + BATCH] for order in orders for start in range(0, blocks, BATCH)]
        for batch, sharpness in zip(batches, np.geomspace(FIRST_SHARPNESS, LAST_SHARPNESS, len(batches)), strict=True):
            typical_step = max(self.busy.max(axis=1).mean(), 2 * self.block_us.max())
            self.improve(batch, np.float32(sharpness / typical_step))

    def improve(self, batch, sharpness):
        prices = self.prices(self.busy - RIP_UP * self.use[batch].sum(axis=0), sharpness)
        roots, turns = np.repeat(self.root[batch], TRIES), np.repeat(self.turn[batch], TRIES)
        if self.reducing:
            moved = self.draw.random(len(roots)) < MOVE_ROOT
            roots = np.where(moved, self.draw.integers(self.ranks, size=len(roots)), roots)
            turns = np.clip(turns + self.draw.integers(-1, 2, len(turns)), 1, self.steps - 1)
        edges = self.grow(prices, roots, turns)
        if self.reducing:
            # Summing is spreading, with time and every edge reversed.
            step, parent, child = self.grow(prices[::-1].transpose(0, 2, 1), roots, self.steps - turns)
            edges = np.concatenate([edges, [self.steps - 1 - step, child, parent]], axis=2)
        uses = self.link_time(edges)

        for place, block in enumerate(batch):
            others = self.busy - self.use[block]
            options = uses[place * TRIES : (place + 1) * TRIES]
            if self.edges[block] is not None:
                options = np.concatenate([options, self.use[block, None]])
            best = soft_time(others + options, sharpness).argmin()
            if best < TRIES:
                tree = place * TRIES + best
                self.root[block], self.turn[block] = roots[tree], turns[tree]
                self.edges[block], self.use[block] = edges[:, tree], uses[tree]
                self.busy = others + uses[tree]

    def prices(self, busy, sharpness):
        """What one more block adds to the soft time, by step, sender and receiver."""
        weights = np.exp(sharpness * (busy - busy.max(axis=1, keepdims=True)))
        weights /= weights.sum(axis=1, keepdims=True)
        of_links = np.log1p(weights * np.expm1(sharpness * self.block_us)) / sharpness + WASTE * self.block_us
        return (of_links @ self.crosses.T).reshape(self.steps, self.ranks, self.ranks)

    def grow(self, prices, roots, starts):
        """Prim's algorithm through time, for many trees at once. Each rank's step and parent, and the rank itself."""
        steps, ranks, trees = self.steps, self.ranks, np.arange(len(roots))
        haste = HASTE * np.median(prices.mean(axis=0)) * self.draw.lognormal(size=(TRIES, 1))
        biased = prices + np.float32(haste / np.arange(steps, 0, -1))[:, :, None, None]
        cheapest_from = np.full((TRIES, steps + 1, ranks, ranks), NEVER, np.float32)
        for step in reversed(range(steps)):
            np.minimum(biased[:, step], cheapest_from[:, step + 1], out=cheapest_from[:, step])
        too_early = np.where(np.arange(steps) < np.arange(steps + 1)[:, None], np.inf, 0)

        bias = trees % TRIES
        parent = np.repeat(roots[:, None], ranks, axis=1)
        offer = cheapest_from[bias, starts, roots]
        ready = np.repeat(starts[:, None], ranks, axis=1)
        joined = np.zeros((len(trees), ranks), np.float32)
        joined[trees, roots] = np.inf
        for _ in range(ranks - 1):
            child = (offer + joined).argmin(axis=1)
            sender = parent[trees, child]
            step = (biased[bias, :, sender, child] + too_early[ready[trees, sender]]).argmin(axis=1)
            ready[trees, child], joined[trees, child] = step + 1, np.inf
            new_offer = cheapest_from[bias, step + 1, child]
            better = new_offer + joined < offer
            np.copyto(offer, new_offer, where=better)
            np.copyto(parent, child[:, None], where=better)
        return np.array([np.maximum(0, ready - 1), parent, np.broadcast_to(np.arange(ranks), parent.shape)])

    def link_time(self, edges):
        """By tree, step and link."""
        step, sender, receiver = edges
        trees, width = len(step), len(self.block_us) + 1
        rows = np.arange(trees)[:, None] * self.steps + step
        cells = rows[:, :, None] * width + self.routes[sender, receiver]
        counts = np.bincount(cells.ravel(), minlength=trees * self.steps * width)
        return np.float32(counts.reshape(trees, self.steps, width)[:, :, :-1]) * self.block_us

    def transfers(self):
        steps = [{} for _ in range(self.steps)]
        for block, edges in enumerate(self.edges):
            for place, (step, sender, receiver) in enumerate(edges.T.tolist()):
                if sender != receiver:
                    operation = "copy" if place < self.ranks else "add"
                    steps[step].setdefault((operation, sender, receiver), []).append(block)
        return [[(*head, blocks) for head, blocks in step.items()] for step in steps if step]


def soft_time(busy, sharpness):
    """Of each of several plans."""
    busiest = busy.max(axis=2, keepdims=True)
    excess = np.log(np.exp(sharpness * (busy - busiest)).sum(axis=2)) / sharpness
    return (busiest[:, :, 0] + excess).sum(axis=1) + WASTE * busy.sum(axis=(1, 2))
