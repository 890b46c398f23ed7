"""The CP-SAT parameters that users may set.

Of CP-SAT's three hundred parameters, some lose solutions while reporting success, and some values abort the
process. No list of those could be complete, so a count takes only those in `SAFE`, which the tests try at their
extremes. One square is verified, so its search may also set most truth values and named choices.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from google.protobuf import text_format
from ortools.sat.sat_parameters_pb2 import SatParameters

from cpmagic.engines.cpsat.driver import parameter_text
from cpmagic.support.errors import InputError, quoted

_MANY = 10**9

# These change only the path of a complete search. A number must lie in its range. A truth value or a named
# choice, marked None, may be anything.
SAFE: dict[str, tuple[float, float] | None] = {
    # Branching
    "search_branching": None,
    "preferred_variable_order": None,
    "initial_polarity": None,
    "use_phase_saving": None,
    "use_erwa_heuristic": None,
    "randomize_search": None,
    "permute_variable_randomly": None,
    "random_seed": (0, 2**31 - 1),
    "random_polarity_ratio": (0, 1),
    "random_branches_ratio": (0, 1),
    "variable_activity_decay": (0.5, 0.999),
    # Restarts
    "restart_algorithms": None,
    "restart_period": (1, _MANY),
    "use_blocking_restart": None,
    # Learning
    "minimization_algorithm": None,
    "binary_minimization_algorithm": None,
    "subsumption_during_conflict_analysis": None,
    "extra_subsumption_during_conflict_analysis": None,
    "decision_subsumption_during_conflict_analysis": None,
    "eagerly_subsume_last_n_conflicts": (0, 1000),
    "clause_cleanup_period": (1, _MANY),
    "clause_cleanup_target": (0, _MANY),
    "clause_cleanup_ratio": (0.01, 0.99),
    "clause_cleanup_lbd_bound": (0, 1000),
    "clause_cleanup_ordering": None,
    "clause_activity_decay": (0.5, 0.9999),
    "use_sat_inprocessing": None,
    # Presolve and encoding
    "cp_model_presolve": None,
    "cp_model_probing_level": (0, 2),
    "cp_model_use_sat_presolve": None,
    "max_presolve_iterations": (1, 100),
    "symmetry_level": (0, 4),
    "boolean_encoding_level": (0, 1),
    "expand_alldiff_constraints": None,
    "max_alldiff_domain_size": (1, 10_000),
    "new_linear_propagation": None,
    "use_implied_bounds": None,
    # The linear relaxation
    "linearization_level": (0, 2),
    "cut_level": (0, 2),
    "max_num_cuts": (0, _MANY),
    "add_lp_constraints_lazily": None,
    "add_cg_cuts": None,
    "add_mir_cuts": None,
    "add_zero_half_cuts": None,
    "add_clique_cuts": None,
    # Reports
    "log_search_progress": None,
}

# These numbers may drop or repeat solutions, or end the search early, which does no harm when one square is wanted.
FOR_ONE_SQUARE: dict[str, tuple[float, float] | None] = {
    "num_workers": (0, 64),
    "num_search_workers": (0, 64),
    "max_time_in_seconds": (0, float("inf")),
    "max_deterministic_time": (0, float("inf")),
    "max_number_of_conflicts": (0, 2**62),
}
# These switches crash, write files, leave constraints out, cannot be trusted for a proof, or never answer.
_HARMFUL = re.compile(
    r"debug_\w+|\w+_[dl]rat_\w+|disable_constraint_expansion|fix_variables_to_their_hinted_value|use_pb_resolution"
    r"|instantiate_all_variables|enumerate_all_solutions|stop_after_(presolve|root_propagation)|use_\w+_only"
    r"|use_(probing|shared_tree)_search"
)
_AS_WHEN_COUNTING = {
    "num_workers": "1",
    "num_search_workers": "1",
    "keep_all_feasible_solutions_in_presolve": "true",
}


def _is_harmless_switch(key: str) -> bool:
    field = SatParameters.DESCRIPTOR.fields_by_name[key]
    return field.type in (field.TYPE_BOOL, field.TYPE_ENUM) and not _HARMFUL.fullmatch(key)


def _parsed(key: str, value: str) -> Any:
    """By protobuf's own parser, since CP-SAT's complains on standard error."""
    try:
        if re.fullmatch(r"[\w.+-]+", value, re.ASCII):
            return getattr(text_format.Merge(parameter_text(key, value), SatParameters()), key)
    except text_format.ParseError:
        pass
    raise InputError(f"CP-SAT does not accept {quoted(value)} for {key}")


def check_parameters(parameters: Mapping[str, str], own_options: Iterable[str]) -> None:
    ranges = SAFE | FOR_ONE_SQUARE
    for key, text in parameters.items():
        if key not in SatParameters.DESCRIPTOR.fields_by_name:
            choices = ", ".join([*own_options, "CP-SAT's parameters"])
            raise InputError(f"unknown strategy option {quoted(key)}; the choices are {choices}")
        if key not in ranges and not _is_harmless_switch(key):
            raise InputError(
                f"the CP-SAT parameter {key} is not known to be safe, and some lose solutions or crash; "
                "docs/strategies.md lists those that can be set"
            )
        value = _parsed(key, text)
        if (ends := ranges.get(key)) and not ends[0] <= value <= ends[1]:
            raise InputError(f"{key} must be from {ends[0]:,} to {ends[1]:,}, not {quoted(text)}")


def losing_parameter(parameters: Mapping[str, str]) -> str | None:
    """A parameter under which an enumeration could not be trusted, if there is one."""
    for key, value in parameters.items():
        if key not in SAFE and _AS_WHEN_COUNTING.get(key) != value.lower():
            return key
    return None
