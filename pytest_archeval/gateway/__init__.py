"""Every call of a model: its limits, retries, price and record.

`calls.py` is the one path that all of them take. Agents on the host reach it through `client.py`, and programs and
users' own clients through `proxy.py`.
"""
