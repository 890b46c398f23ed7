"""How close `estimate` comes on short budgets, and how often its interval holds."""

import math

from bench.harness import Row, cpmagic, expect, job

ORDER_6 = 17_753_889_197_660_635_632  # Hidetoshi Mino's count
TRUMP = {7: 3.79809e34, 8: 5.2225e54, 10: 2.4149e110}  # Walter Trump's estimates


def _row(arguments, budget, source, truth):
    timing = cpmagic("estimate", *arguments, "--time-limit", budget, "--workers", 2, "--json")
    found = timing.json
    expect(found["status"], "estimated")
    middle, low, high = (10 ** found[key] for key in ("log10_classes", "log10_low", "log10_high"))
    reach, error = max(high / middle - 1, 1 - low / middle), middle / truth - 1
    # One honest interval in twenty misses, so a miss is reported, and only a wild one is an error.
    expect(abs(error) < 2.5 * reach, True)
    verdict = "holds" if low <= truth <= high else "misses"
    return Row(
        f"estimate {' '.join(map(str, arguments))}, {budget} s on two cores",
        f"{middle:.4g} classes, within {reach:.2%} in {timing.cpu:.0f} CPU-s",
        source,
        f"{truth:.5g}: ours is off by {error:+.2%}, and its interval {verdict}",
    )


@job
def estimate_accuracy(_setup):
    cpmagic("estimate", 3)
    yield _row([6], 10, "Mino's count", ORDER_6)
    yield _row([7], 1, "Trump's estimate", TRUMP[7])
    yield _row([8], 2, "Trump's estimate", TRUMP[8])
    yield _row([10], 5, "Trump's estimate", TRUMP[10])
    yield _row([7, "--kind", "ultramagic"], 5, "the known count", 20_190_684)


@job
def estimate_coverage(_setup):
    from cpmagic import Problem, estimate

    for order, classes, budget in ((4, 880, 0.05), (5, 275_305_224, 0.1)):
        results = [estimate(Problem(order), seed, budget, workers=1) for seed in range(100)]
        held = sum(
            result.log10_low is not None and result.log10_low <= math.log10(classes) <= result.log10_high
            for result in results
        )
        yield Row(f"estimate {order}, {budget} s on one core, 100 seeds", f"{held} intervals hold the count")
