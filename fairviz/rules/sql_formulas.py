"""Links and limits as SQL expressions. Each has a twin in ``numerics``, to which the tests hold it."""

from math import isfinite

from fairviz.numerics.change_limits import ChangeLimits
from fairviz.numerics.links import SURE, Link
from fairviz.rules.sql_dialects import Dialect

FAR = 1e300  # stands for infinity


def clip(value: str, low: str, high: str) -> str:
    return f"LEAST(GREATEST({value}, {low}), {high})"


def takes(link: Link, score: str, dialect: Dialect) -> str:
    """The condition that a score is a finite number, and one that the link can take."""
    low, high = link.domain
    return f"{score} BETWEEN {dialect.number(max(low, -FAR))} AND {dialect.number(min(high, FAR / 2))}"


def forward(link: Link, score: str, dialect: Dialect) -> str:
    if link.offset:
        score = f"(({score} + {dialect.number(link.offset)}) / {dialect.number(link.width)})"
    return _function(link.name, score, dialect)


def back(link: Link, measured: str, dialect: Dialect) -> str:
    inverse = {"identity": "identity", "logit": "sigmoid", "sigmoid": "logit", "log": "exp"}[link.name]
    score = _function(inverse, measured, dialect)
    if not link.offset:
        return score
    width, offset, highest = map(dialect.number, (link.width, link.offset, min(link.domain[1], FAR)))
    return clip(f"{score} * {width} - {offset}", "0", highest)


def limited(limits: ChangeLimits, result: str, score: str, dialect: Dialect) -> str:
    amount, share = dialect.number(limits.amount), dialect.number(limits.share)
    if limits.logs:
        caps = {f"{amount} * EXP({clip(f'-{score}', '-700', '400')})": limits.amount, share: limits.share}
    else:
        caps = {amount: limits.amount, f"{share} * ABS({score})": limits.share}
    rooms = [room for room, cap in caps.items() if isfinite(cap)]
    room = f"LEAST({', '.join(rooms)})" if len(rooms) > 1 else "".join(rooms)
    lower, upper = f"{score} - {room}", f"{score} + {room}"
    if limits.logs:  # LN fails at zero, where there is no lower limit
        lower = f"CASE WHEN {room} < 1 THEN {score} + LN(1 - {room}) ELSE {dialect.number(-FAR)} END"
        upper = f"{score} + LN(1 + {room})"
    for function, limit, only in (("GREATEST", lower, "up"), ("LEAST", upper, "down")):
        if limits.direction == only or room:
            result = f"{function}({result}, {score if limits.direction == only else limit})"
    return result


def _function(name: str, value: str, dialect: Dialect) -> str:
    inside = clip(value, dialect.number(SURE), dialect.number(1 - SURE))
    return {
        "identity": value,
        "logit": f"LN({inside} / (1 - {inside}))",
        "sigmoid": f"(1 / (1 + EXP(-{clip(value, '-700', '700')})))",
        "log": f"LN(GREATEST({value}, {dialect.number(SURE)}))",
        "exp": f"EXP({value})",
    }[name]
