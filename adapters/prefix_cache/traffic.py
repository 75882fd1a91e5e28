"""Seeded traffic of a language model's server: the sessions of several applications, merged in time.

`Chat` follows the statistics of Mooncake's conversation trace. Each other kind draws its habits from the seed, so two
applications of one kind differ. Times are in seconds and lengths in tokens.
"""

import heapq
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import accumulate, count
from random import Random
from typing import NamedTuple

from .simulator.traces import BLOCK_TOKENS, Request

LONGEST_PROMPT = 126_000


class Text:
    """Tokens that a prompt begins with. Its blocks get their numbers when a request first has them."""

    def __init__(self, tokens: int, before: "Text | None" = None) -> None:
        self.before = before
        """Text that other sessions share, such as a system prompt."""
        self.tokens: int = min(LONGEST_PROMPT, tokens + (before.tokens if before else 0))
        self._blocks: list[int] = []
        self._partial: list[int] = []

    def add(self, tokens: int) -> None:
        self.tokens = min(LONGEST_PROMPT, self.tokens + tokens)
        self._partial = []

    def cut(self, tokens: int) -> None:
        """Take back the last tokens, but none that are shared."""
        self.tokens = max(self.tokens - tokens, self.before.tokens if self.before else 0)
        del self._blocks[self.tokens // BLOCK_TOKENS :]
        self._partial = []

    def full_blocks(self, numbers: Iterator[int]) -> list[int]:
        if self.before and not self._blocks:
            self._blocks += self.before.full_blocks(numbers)
        self._blocks += [next(numbers) for _ in range(self.tokens // BLOCK_TOKENS - len(self._blocks))]
        return self._blocks

    def blocks(self, numbers: Iterator[int]) -> list[int]:
        full = self.full_blocks(numbers)
        if self.tokens % BLOCK_TOKENS and not self._partial:
            self._partial = [next(numbers)]
        return full + self._partial


class Turn(NamedTuple):
    prompt: Text
    output: int
    pause: float
    """Until the session's next request, if it has one."""


class Application(ABC):
    sessions_per_second: float
    """At a load of 1, which brings three or four requests a second, as Mooncake's conversation trace does."""

    def __init__(self, random: Random) -> None:
        self.random = random

    @abstractmethod
    def session(self) -> Iterator[Turn]: ...

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, low: float, high: float) -> float:
        """Uniform in the logarithm."""
        return math.exp(self.random.uniform(math.log(low), math.log(high)))

    def around(self, median: float, sigma: float) -> float:
        return median * math.exp(self.random.gauss(0, sigma))

    def tokens(self, median: float, sigma: float) -> int:
        return math.ceil(self.around(median, sigma))

    def system_prompt(self, least_blocks: int, most_blocks: int) -> Text:
        return Text(round(self.between(least_blocks, most_blocks) * BLOCK_TOKENS))


class Chat(Application):
    """People who talk to an assistant, often about a text that they paste."""

    sessions_per_second = 1.9

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.system = Text(885)

    def session(self) -> Iterator[Turn]:
        prompt = Text(self.tokens(50, 1.1) if self.chance(0.2) else self.tokens(8050, 1.1), self.system)
        # People differ in persistence, so the chance of another turn rises with each turn. After a long text, they
        # come back later and less often.
        size = prompt.tokens / 7000
        persistence = self.random.betavariate(2.4, 3.7) / max(1, size) ** 0.3
        pace = self.around(size**0.15, 0.5)
        if self.chance(0.035):  # A few work with the assistant for hours.
            persistence, pace = 0.91, 0.8 * pace
        while True:
            output = self.tokens(45, 1.4) if self.chance(0.25) else self.tokens(410, 0.4)
            yield Turn(prompt, output, output / 25 + self.around(138 * pace, 0.97))
            if not self.chance(persistence):
                return
            if self.chance(0.025):  # The answer is asked for again.
                continue
            if self.chance(0.15):  # An earlier message is edited.
                prompt.cut(self.random.randrange(prompt.tokens))
            prompt.add(output + (self.tokens(2600, 1.2) if self.chance(0.3) else self.tokens(18, 0.9)))


class Tool(NamedTuple):
    call: float
    seconds: float
    spread: float
    result: float


class Agent(Application):
    """A model that calls tools in a loop. Each tool has its own length of call, running time and length of result."""

    sessions_per_second = 0.5

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.system = self.system_prompt(4, 24)
        times = [self.between(3, 12), self.between(20, 70), self.between(90, 250), self.between(300, 900)]
        random.shuffle(times)
        calls = [self.between(0.8, 1.25) * call for call in (12, 40, 130, 420)]
        self.tools = [
            Tool(call, seconds, random.uniform(0.25, 0.7), self.between(300, 2500))
            for call, seconds in zip(calls, times, strict=True)
        ]
        self.popularity = [self.between(1, 3) for _ in self.tools]
        self.task, self.window = self.between(5000, 20_000), self.between(40_000, 70_000)
        self.finishes, self.user_returns = random.uniform(0.1, 0.2), random.uniform(0.1, 0.5)

    def session(self) -> Iterator[Turn]:
        prompt, pace = Text(self.tokens(self.task, 0.7), self.system), self.around(1, 0.4)
        while True:
            if self.chance(self.finishes):
                answer = self.tokens(1300, 0.3)
                yield Turn(prompt, answer, self.around(240, 0.8))
                if not self.chance(self.user_returns):
                    return
                prompt.add(answer + self.tokens(100, 1))
            else:
                (tool,) = self.random.choices(self.tools, self.popularity)
                call = self.tokens(tool.call, 0.25)
                yield Turn(prompt, call, self.around(tool.seconds * pace, tool.spread))
                prompt.add(call + self.tokens(tool.result, 0.9))
            if prompt.tokens > self.window:  # A summary replaces the history.
                prompt = Text(self.tokens(4000, 0.4), self.system)


class Search(Application):
    """A conversation whose prompts end in retrieved passages, which the next turn does not repeat."""

    sessions_per_second = 1.0

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.system = self.system_prompt(1, 6)
        self.notes, self.passages = self.between(3000, 10_000), self.between(4000, 12_000)
        self.persistence, self.pause = random.uniform(0.65, 0.85), self.between(30, 120)

    def session(self) -> Iterator[Turn]:
        prompt, pace = Text(self.tokens(self.notes, 0.6), self.system), self.around(1, 0.5)
        while True:
            passages, output = self.tokens(self.passages, 0.15), self.tokens(300, 0.6)
            prompt.add(passages)
            yield Turn(prompt, output, self.around(self.pause * pace, 0.6))
            if not self.chance(self.persistence):
                return
            prompt.cut(passages)
            prompt.add(output + self.tokens(40, 0.8))


class Library(Application):
    """Single questions about long documents, of which a few are popular."""

    sessions_per_second = 3.0

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        system, length = self.system_prompt(1, 4), self.between(10_000, 20_000)
        self.documents = [Text(self.tokens(length, 0.6), system) for _ in range(round(self.between(400, 3000)))]
        skew = random.uniform(0.8, 1.1)
        self.popularity = list(accumulate((rank + 3) ** -skew for rank in range(len(self.documents))))

    def session(self) -> Iterator[Turn]:
        (document,) = self.random.choices(self.documents, cum_weights=self.popularity)
        yield Turn(Text(self.tokens(120, 1), document), self.tokens(200, 0.8), 0)


class Monitor(Application):
    """Jobs that look at the same material again and again, each with a period of its own."""

    sessions_per_second = 0.7

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.system = self.system_prompt(2, 10)
        self.material, self.period = self.between(8000, 20_000), self.between(80, 200)
        self.persistence = random.uniform(0.8, 0.9)

    def session(self) -> Iterator[Turn]:
        prompt, period = Text(self.tokens(self.material, 0.6), self.system), self.around(self.period, 0.9)
        while True:
            yield Turn(prompt, self.tokens(60, 0.8), self.around(period, 0.08))
            if not self.chance(self.persistence):
                return
            prompt.add(self.tokens(300, 0.8))


class Batch(Application):
    """One instruction, applied to inputs that never come again."""

    sessions_per_second = 4.0

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.system = self.system_prompt(3, 14)
        self.input, self.output = self.between(3000, 8000), self.between(5, 500)

    def session(self) -> Iterator[Turn]:
        yield Turn(Text(self.tokens(self.input, 0.8), self.system), self.tokens(self.output, 0.8), 0)


KINDS: dict[str, type[Application]] = {
    kind.__name__.lower(): kind for kind in (Chat, Agent, Search, Library, Monitor, Batch)
}


def traffic(seed: int, applications: Sequence[tuple[str, float]]) -> Iterator[Request]:
    """Requests without end, from applications with these kinds and loads. Blocks are numbered from 1."""
    random, numbers, order = Random(seed), count(1), count()
    running = [KINDS[kind](Random(random.getrandbits(64))) for kind, _ in applications]
    rates = [load * KINDS[kind].sessions_per_second for kind, load in applications]
    waiting: list[tuple[float, int, Iterator[Turn]]] = []
    arrival = 0.0
    while True:
        if not waiting or arrival <= waiting[0][0]:
            (application,) = random.choices(running, rates)
            heapq.heappush(waiting, (arrival, next(order), application.session()))
            arrival += random.expovariate(sum(rates))
        now, _, session = heapq.heappop(waiting)
        if turn := next(session, None):
            yield Request(round(1000 * now), turn.prompt.tokens, turn.output, turn.prompt.blocks(numbers))
            heapq.heappush(waiting, (now + turn.pause, next(order), session))
