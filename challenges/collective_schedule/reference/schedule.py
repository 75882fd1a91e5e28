"""Gives each block a tree through time, and negotiates the trees as a chip's router negotiates wires.

A block spreads from its root along a tree whose edges each have a step. Run backwards, such a tree sums a block towards
its root. So in an AllReduce two trees with one root serve two blocks: each block is summed along one and spread along
the other. Pairs turn from summing to spreading at different steps, and so use both directions of a slow link at once.
For the last rounds each block gets two trees of its own, so that a step can differ from its mirror image.

The time to minimise is the sum, over the steps, of the busiest link's time. A soft maximum makes that smooth, and its
slope is the price of a link in a step. Each round makes cheap trees at those prices, and keeps the ones that help. The
maximum gets sharper from round to round. Two dynamic programs make the trees: `Steiner` grows one anew, and `regraft`
moves the branches of one.
"""

import numpy as np

STEPS = {"allgather": (3, 5), "allreduce": (9,)}
"""The numbers that are tried. More steps make a finer pipeline, and cost more barriers."""
ROUNDS = {"allgather": 40, "allreduce": 110}
REGROWN = 4
"""Families of trees that a round grows anew."""
BATCHES, BATCH = 3, 32
"""A round regrafts so many batches, of so many trees."""
FIRST_SHARPNESS, LAST_SHARPNESS = 2.5, 100
UNTIE_AT = 20
"""The sharpness from which each block has its own trees."""
TOLERATED_GROWTH = 1.008
"""Of the product of the steps' weights, by a new tree. A little lets the plan drift."""
NOISE = 0.25
"""In the prices, so that the trees of a batch do not all rush to the same links."""
WASTE = 0.0002
"""The price of a microsecond on a link that is not the busiest."""
MOST_GROUPS = 7
NEVER = np.float32(1e9)


def schedule(fabric):
    network, collective = Network(fabric), fabric["collective"]
    _, transfers = min(Plan(network, steps).negotiate(ROUNDS[collective]) for steps in STEPS[collective])
    return transfers


class Network:
    """The fabric as arrays. Those about routes are by receiver, and then by sender."""

    def __init__(self, fabric):
        self.ranks, self.blocks_per_rank = fabric["ranks"], fabric["blocks_per_rank"]
        self.blocks = self.ranks * self.blocks_per_rank
        self.reducing = fabric["collective"] == "allreduce"
        self.barrier_us = fabric["barrier_us"]
        links = fabric["links"]
        self.block_us = np.float32([fabric["block_bytes"] / link["gb_per_s"] / 1000 for link in links])
        crosses = np.zeros((self.ranks, self.ranks, len(links)), np.float32)
        for sender, receiver in np.ndindex(self.ranks, self.ranks):
            crosses[receiver, sender, fabric["routes"][sender][receiver]] = 1
        self.route_us = crosses @ np.float32([link["latency_us"] for link in links])
        self.waits = crosses * self.route_us[:, :, None]
        # The links that an edge takes to spread a block and, after them, those that it takes to sum another.
        self.takes = np.concatenate([crosses, crosses.transpose(1, 0, 2)], axis=2) if self.reducing else crosses

    def groups(self):
        """Ranks that the shortest routes join, such as a server's. Of too many, the smallest join their nearest."""
        shortest = np.sort(self.route_us, axis=1)[:, 1].min()
        joined = np.linalg.matrix_power(self.route_us <= 1.01 * shortest, self.ranks)
        groups = [np.flatnonzero(row).tolist() for row in np.unique(joined, axis=0)]
        while len(groups) > MOST_GROUPS:
            smallest, *groups = sorted(groups, key=len)
            distances = [self.route_us[np.ix_(smallest, other)].min() for other in groups]
            groups[np.argmin(distances)] += smallest
        return groups


class Plan:
    """A tree for each block. A family is the trees that must share a root: a pair in an AllReduce, else one alone.

    `parent` and `step` say, by tree and rank, from where and when the block comes. A root is its own parent.
    """

    def __init__(self, network, steps):
        self.network, self.steps = network, steps
        self.draw = np.random.default_rng(0)
        self.terminals = Terminals(network.groups(), network.ranks)
        size = 2 if network.reducing else 1
        self.families = np.arange(network.blocks + network.blocks % size).reshape(-1, size)
        self.parent, self.step = np.zeros((2, self.families.size, network.ranks), int)
        # Whether a tree spreads a block and, in an AllReduce, whether it sums one.
        self.jobs = np.ones((self.families.size, size), np.float32)
        # Microseconds by step and link: of each tree's edges, of the wait for the longest route, and of all together.
        self.use = np.zeros((self.families.size, steps, len(network.block_us)), np.float32)
        self.latency, self.busy = np.zeros((2, *self.use.shape[1:]), np.float32)
        for batch in np.array_split(self.draw.permutation(self.families), 1 + len(self.families) // 8):
            self.sharpen(FIRST_SHARPNESS, tolerated_growth=np.inf)
            self.regrow(batch)

    def sharpen(self, sharpness, tolerated_growth):
        """The sharpness is relative to the time of a step."""
        self.busy = self.latency + self.use.sum(axis=0)
        typical_step = max(self.busy.max(axis=1).mean(), 4 * self.network.block_us.max())
        self.sharpness = np.float32(sharpness / typical_step)
        self.tolerated_growth = tolerated_growth

    def negotiate(self, rounds):
        """The time and the transfers of the best plan that one of the last rounds ended with."""
        sharpnesses = np.geomspace(FIRST_SHARPNESS, LAST_SHARPNESS, rounds)
        for sharpness in sharpnesses[sharpnesses < UNTIE_AT]:
            self.improve(sharpness)
        if self.network.reducing:
            self.untie()
        best_us = np.inf
        for sharpness in sharpnesses[sharpnesses >= UNTIE_AT]:
            time_us = self.improve(sharpness)
            if time_us < best_us:
                best_us, best = time_us, (self.parent.copy(), self.step.copy())
        return best_us, self.transfers(*best)

    def improve(self, sharpness):
        """One round. Returns the plan's exact time."""
        self.sharpen(sharpness, TOLERATED_GROWTH)
        self.regrow(self.dearest_families())
        for _ in range(BATCHES):
            self.regraft_some()
        latency = self.exact_latency()
        self.latency = np.where(latency > 0, (self.latency + latency) / 2, self.latency)
        busiest = (latency + self.use.sum(axis=0)).max(axis=1)
        return (self.network.barrier_us + busiest[busiest > 0]).sum()

    def untie(self):
        """From now on a family is one block's: a tree that spreads it, and one that sums it."""
        blocks = np.arange(self.network.blocks)
        copied = np.stack([blocks, blocks ^ 1], axis=1).ravel()
        self.families = np.arange(len(copied)).reshape(-1, 2)
        self.jobs = np.tile(np.eye(2, dtype=np.float32), (len(blocks), 1))
        self.parent, self.step = self.parent[copied], self.step[copied]
        self.use = self.link_time(self.parent, self.step, self.jobs)

    def dearest_families(self):
        paid = np.tensordot(self.use, self.weights(self.busy))[self.families].sum(axis=1)
        by_chance = 1.5 * paid.std() * self.draw.random(len(paid))
        return self.families[np.argsort(-paid - by_chance)[:REGROWN]]

    def regrow(self, families):
        refund = self.draw.random()
        # Trees with the same jobs have the same prices.
        kinds = self.jobs[:1] if self.jobs.all() else self.jobs[:2]
        all_prices = self.prices(np.array([self.busy] * len(kinds)), kinds)
        solved = [Steiner(self.terminals, prices, refund) for prices in all_prices]
        first, second = solved[0], solved[-1]
        if self.network.reducing:
            # Each pair takes one of the cheapest roots, and the step at which it is cheapest to turn there.
            pairs = first.whole_tree + second.whole_tree[::-1]
            pairs *= 1 + 0.04 * self.draw.random(pairs.shape)
            seeds = []
            for root in np.resize(np.argsort(pairs.min(axis=0)), len(families)):
                turn = pairs[:, root].argmin()
                seeds += [(first, root, turn), (second, root, self.steps - turn)]
        else:
            seeds = [(first, root, 0) for root in families[:, 0] // self.network.blocks_per_rank]
        parent = np.array([steiner.tree(root, start) for steiner, root, start in seeds])
        self.offer(families, parent, np.array([start for _, _, start in seeds]))

    def regraft_some(self):
        """Only one tree of a pair moves, or both would take the same gap on a link."""
        families = self.draw.permuted(self.draw.permutation(self.families)[:BATCH], axis=1)
        start = np.zeros(len(families), int)
        if self.network.reducing:
            # Spreading can start once the other tree, run backwards, has summed the block.
            start = self.steps - self.step[families[:, 1]].min(axis=1)
        self.offer(families[:, :1], self.parent[families[:, 0]], start)

    def offer(self, batch, parent, start):
        """Regrafts a new tree for each of a batch, and takes each row of the batch that shortens the soft time."""
        old_use = self.use[batch].sum(axis=1)
        without = np.repeat(self.busy - old_use, batch.shape[1], axis=0)
        jobs = self.jobs[batch.ravel()]
        parent, step = regraft(parent, start, self.prices(without, jobs), self.draw)
        use = self.link_time(parent, step, jobs)
        change = use.reshape(*batch.shape, *self.busy.shape).sum(axis=1) - old_use

        # A step's soft time is the logarithm of the sum of its weights, and a change multiplies the weights.
        weights, before, taken = self.weights(self.busy), 1, np.zeros(len(batch), bool)
        for row, factors in enumerate(np.exp(self.sharpness * change, dtype=float)):
            changed = weights * factors
            after = changed.sum(axis=1).prod()
            if after <= before * self.tolerated_growth:
                weights, before, taken[row] = changed, after, True
        self.busy += change[taken].sum(axis=0)
        trees, new = batch[taken].ravel(), np.repeat(taken, batch.shape[1])
        self.parent[trees], self.step[trees], self.use[trees] = parent[new], step[new], use[new]

    def weights(self, busy):
        """How much each link counts in its step's soft maximum."""
        weights = np.exp(np.maximum(self.sharpness * (busy - busy.max(axis=-1, keepdims=True)), -50))
        return weights / weights.sum(axis=-1, keepdims=True)

    def prices(self, busy, jobs):
        """What one more edge adds to the soft time of each of several plans: by plan, step, child and parent."""
        network = self.network
        growth = np.expm1(self.sharpness * network.block_us)
        of_links = np.log1p(self.weights(busy) * growth) / self.sharpness + WASTE * network.block_us
        of_links *= 1 + NOISE * self.draw.random(busy.shape, np.float32)
        if network.reducing:
            spreads, sums = jobs.T[:, :, None, None]
            of_links = np.concatenate([spreads * of_links, sums * of_links[:, ::-1]], axis=2)
        return np.tensordot(of_links, network.takes, axes=(2, 2))

    def link_time(self, parent, step, jobs):
        """By tree, step and link."""
        network = self.network
        in_step = np.float32(step[:, None] == np.arange(self.steps)[:, None])
        blocks = in_step @ network.takes[np.arange(network.ranks), parent]
        if network.reducing:
            spreading, summing = np.split(blocks, 2, axis=2)
            spreads, sums = jobs.T[:, :, None, None]
            blocks = spreads * spreading + sums * summing[:, ::-1]
        return blocks * network.block_us

    def exact_latency(self):
        network = self.network
        used = np.zeros((self.steps, network.ranks, network.ranks), bool)
        child = np.arange(network.ranks)
        spreading = self.jobs[:, 0] > 0
        used[self.step[spreading], child, self.parent[spreading]] = True
        if network.reducing:
            summing = self.jobs[:, 1] > 0
            used[-1 - self.step[summing], self.parent[summing], child] = True
        return np.array([network.waits[routes].max(axis=0, initial=0) for routes in used])

    def transfers(self, parents, steps):
        def edges(tree):
            with_root = zip(steps[tree].tolist(), parents[tree].tolist(), range(self.network.ranks), strict=True)
            return [(step, parent, child) for step, parent, child in with_root if parent != child]

        result = [{} for _ in range(self.steps)]
        for block, (spreading, *summing) in enumerate(self.families):
            for step, parent, child in edges(spreading):
                result[step].setdefault(("copy", parent, child), []).append(block)
            for tree in summing:
                for step, parent, child in edges(tree):
                    result[-1 - step].setdefault(("add", child, parent), []).append(block)
        return [[(*head, blocks) for head, blocks in step.items()] for step in result if step]


class Terminals:
    """The groups of ranks, and the sets of them as bit masks."""

    def __init__(self, groups, ranks):
        self.groups, self.everyone = groups, 2 ** len(groups) - 1
        self.same_group = np.zeros((ranks, ranks), np.float32)
        for group in groups:
            self.same_group[np.ix_(group, group)] = 1
        # A split of a set is named by the part with the smaller mask.
        sets = np.arange(self.everyone + 1)
        self.parts = [sets[(sets & whole == sets) & (sets > 0) & (sets < whole ^ sets)] for whole in sets]
        self.by_size = []
        for size in range(1, len(groups) + 1):
            wholes = [whole for whole in range(self.everyone + 1) if whole.bit_count() == size]
            self.by_size.append((np.array(wholes), np.array([self.parts[whole] for whole in wholes]).T))


class Steiner:
    """Dreyfus and Wagner's algorithm through time, with a group of ranks for each terminal.

    `cost[groups, step, rank]` is the least price at which a rank that has a block before that step gets it to a set of
    groups. It splits the set, or passes the block on, or sends it to each rank of the one group. A rank that relays
    within its group is paid for again when the group is served, and `refund` is the share of that which is given back.
    """

    def __init__(self, terminals, prices, refund):
        steps, ranks, _ = prices.shape
        self.terminals, self.prices, self.ranks = terminals, prices, ranks
        cheapest_from = np.minimum.accumulate(prices[::-1])[::-1]
        self.relaying = prices - refund * cheapest_from * terminals.same_group
        too_late = NEVER * (1 - np.eye(ranks, dtype=np.float32))
        direct = np.concatenate([cheapest_from, too_late[None]])
        self.cost = np.empty((terminals.everyone + 1, steps + 1, ranks), np.float32)
        for wholes, parts in terminals.by_size:
            if len(parts):
                cost = (self.cost[parts] + self.cost[wholes ^ parts]).min(axis=0)
            else:
                cost = np.array([direct[:, group].sum(axis=1) for group in terminals.groups])
            for step in reversed(range(steps)):
                passed_on = self.relaying[step, :, None, :] + cost[:, step + 1].T[:, :, None]
                np.minimum(cost[:, step], passed_on.min(axis=0), out=cost[:, step])
            self.cost[wholes] = cost
        self.whole_tree = self.cost[terminals.everyone]

    def tree(self, root, start):
        """Each rank's parent. A rank that the block would reach twice keeps the earlier edge."""
        edges = [(-1, root, root), *self.edges(self.terminals.everyone, start, root)]
        parent = {receiver: sender for _, sender, receiver in sorted(edges, reverse=True)}
        return [parent[rank] for rank in range(self.ranks)]

    def edges(self, groups, step, rank):
        """The step, sender and receiver of each edge that `cost[groups, step, rank]` pays for."""
        if step < len(self.prices):
            passed_on = self.relaying[step:, :, rank] + self.cost[groups, step + 1 :]
            passed_on[:, rank] = np.inf
            wait, receiver = divmod(int(passed_on.argmin()), self.ranks)
            if passed_on[wait, receiver] <= self.cost[groups, step, rank]:
                return [(step + wait, rank, receiver), *self.edges(groups, step + wait + 1, receiver)]
        parts = self.terminals.parts[groups]
        if len(parts):
            cost = self.cost[:, step, rank]
            part = int(parts[(cost[parts] + cost[groups ^ parts]).argmin()])
            return self.edges(part, step, rank) + self.edges(groups ^ part, step, rank)
        others = [other for other in self.terminals.groups[groups.bit_length() - 1] if other != rank]
        return [(step + int(self.prices[step:, other, rank].argmin()), rank, other) for other in others]


def regraft(parent, start, prices, draw):
    """Gives each rank of each tree in turn the parent and the step that are cheapest for it and the branch below it."""
    (trees, ranks), steps = parent.shape, prices.shape[1]
    each = np.arange(trees)
    # The trees are handled as one forest, in which a node is a rank of a tree.
    above = (each[:, None] * ranks + parent).ravel()
    edge_prices = prices[each[:, None], :, np.arange(ranks), parent].reshape(-1, steps)
    below = branch_prices(above, edge_prices.T).T.reshape(trees, ranks, steps)
    root, *children = depths(above, steps, draw).reshape(trees, ranks).argsort(axis=1).T

    # closed[tree, step, rank] is 0 once the rank has the block.
    closed_before = np.where(np.arange(steps) < np.arange(steps + 1)[:, None], np.float32(np.inf), 0)
    closed = np.full((trees, steps, ranks), np.inf, np.float32)
    closed[each, :, root] = closed_before[start]
    new_parent, new_step = parent.copy(), np.full_like(parent, steps - 1)
    for child in children:
        offers = prices[each, :, child]
        offers += closed
        offers += below[each, child, :, None]
        step, sender = np.divmod(offers.reshape(trees, -1).argmin(axis=1), ranks)
        new_parent[each, child], new_step[each, child] = sender, step
        closed[each, :, child] = closed_before[step + 1]
    return new_parent, new_step


def branch_prices(above, edge_prices):
    """By step and node: the least price of the edges below a node, if its own edge is in that step."""
    below = np.empty(edge_prices.shape, np.float32)
    with_edge = np.full(len(above), NEVER)
    for step in reversed(range(len(below))):
        below[step] = np.bincount(above, with_edge, len(above))
        with_edge = np.minimum(with_edge, edge_prices[step] + below[step])
    return below


def depths(above, most_edges, draw):
    """With edges of random lengths. They order the nodes by chance, but each after its parent."""
    depth = np.where(above == np.arange(len(above)), 0, 0.01 + draw.random(len(above)) ** 2)
    for _ in range(most_edges.bit_length()):
        depth, above = depth + depth[above], above[above]
    return depth
