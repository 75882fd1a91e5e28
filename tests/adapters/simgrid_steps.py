"""Plays a schedule in SimGrid, one flow for each block, and prints its microseconds. Runs on Debian's Python."""

import json
import sys

import simgrid

fabric, steps = json.load(sys.stdin)
options = ["network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0"]
engine = simgrid.Engine(["simgrid", "--log=root.thres:error", *(f"--cfg={option}" for option in options)])
zone = simgrid.NetZone.create_full_zone("fabric")
hosts = [zone.create_host(f"rank{rank}", 1e9).seal() for rank in range(fabric["ranks"])]
links = [
    zone.create_link(f"link{number}", link["gb_per_s"] * 1e9).set_latency(link["latency_us"] / 1e6).seal()
    for number, link in enumerate(fabric["links"])
]
for sender, routes in zip(hosts, fabric["routes"], strict=True):
    for receiver, route in zip(hosts, routes, strict=True):
        if route:
            crossed = [simgrid.LinkInRoute(links[number]) for number in route]
            zone.add_route(sender.netpoint, receiver.netpoint, None, None, crossed, False)
zone.seal()


def play():
    for step in steps:
        flows = [
            simgrid.Comm.sendto_async(hosts[sender], hosts[receiver], fabric["block_bytes"])
            for _, sender, receiver, blocks in step
            for _ in blocks
        ]
        for flow in flows:
            flow.wait()
        simgrid.this_actor.sleep_for(fabric["barrier_us"] / 1e6)


simgrid.Actor.create("player", hosts[0], play)
engine.run()
print(simgrid.Engine.clock * 1e6)
