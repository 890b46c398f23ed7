"""Which CP-SAT parameters users may set."""

import re
from collections.abc import Iterable, Mapping

from google.protobuf import text_format
from ortools.sat.sat_parameters_pb2 import SatParameters

from cpmagic.engines.cpsat.driver import parameter_text
from cpmagic.support.errors import InputError, quoted

# These drop or repeat solutions, end the search early, or swap it for an incomplete one.
_LOSING = re.compile(
    r"num_workers|num_search_workers|enumerate_all_solutions|keep_all_feasible_solutions_in_presolve"
    r"|instantiate_all_variables|fix_variables_to_their_hinted_value|use_optional_variables|interleave_\w+"
    r"|stop_after_\w+|max_time_in_seconds|max_deterministic_time|max_number_of_conflicts|max_memory_in_mb"
    r"|\w*subsolver\w*|use_\w+_only|use_(probing|shared_tree|objective_\w+)_search|optimize_with_\w+"
    r"|variables_shaving_level"
)
_HARMLESS = {"num_workers": "1", "num_search_workers": "1"} | dict.fromkeys(
    ("enumerate_all_solutions", "keep_all_feasible_solutions_in_presolve"), "true"
)
# These crash the process, write files, or leave constraints out.
_UNSAFE = re.compile(r"debug_\w+|\w+_[dl]rat_\w+|disable_constraint_expansion")


def check_parameters(parameters: Mapping[str, str], own_options: Iterable[str]) -> None:
    """Tries them on protobuf's own parser, since CP-SAT's complains on standard error."""
    for key, value in parameters.items():
        if key not in SatParameters.DESCRIPTOR.fields_by_name:
            options = "".join(f"{option}, " for option in own_options)
            raise InputError(
                f"unknown strategy option {quoted(key)}; the choices are {options}any CP-SAT parameter"
            )
        if _UNSAFE.fullmatch(key):
            raise InputError(
                f"the CP-SAT parameter {key} is for debugging the solver, and cannot be set here"
            )
        try:
            if not re.fullmatch(r"[\w.+-]+", value, re.ASCII):
                raise text_format.ParseError
            text_format.Merge(parameter_text(key, value), SatParameters())
        except text_format.ParseError:
            raise InputError(f"CP-SAT does not accept {quoted(value)} for {key}") from None


def losing_parameter(parameters: Mapping[str, str]) -> str | None:
    """A parameter under which an enumeration could not be trusted, if there is one."""
    return next(
        (k for k, v in parameters.items() if _LOSING.fullmatch(k) and _HARMLESS.get(k) != v.lower()), None
    )
