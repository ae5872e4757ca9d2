"""A set of exercises, each known by the name of the function that the student writes."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from emberglass.checks.outcomes import CannotCheck, NotAttempted
from emberglass.checks.running import card_of_first_run
from emberglass.tracebacks import UsageMistake

Test = Callable[[Any], None]
Status = Literal["passed", "failed", "not attempted", "not checked", "error"]


class Verdict(NamedTuple):
    status: Status
    message: str = ""


class Exercises:
    """
    >>> homework = Exercises()
    >>> @homework.add
    ... def double(answer):
    ...     "It doubles."
    ...     assert answer(2) == 4
    >>> def double(x):
    ...     return 2 * x
    >>> homework.check(double)
    ✓ Correct. It doubles.
    """

    def __init__(self, *others: "Exercises") -> None:
        self._tests: dict[str, Test] = {}
        for other in others:
            for test in other._tests.values():
                self.add(test)

    def __iter__(self) -> Iterator[str]:
        return iter(self._tests)

    def add(self, test: Test) -> Test:
        """Decorate a test that has the name of the student's function. Its docstring is shown on a pass."""
        if test.__name__ in self._tests:
            raise ValueError(f"There are two exercises called {test.__name__}.")
        self._tests[test.__name__] = test
        return test

    def check(self, answer: Callable[..., Any]) -> None:
        """For a notebook. A wrong answer raises AssertionError; an untouched one lets Run All go on."""
        name = getattr(answer, "__name__", None)
        if name not in self._tests:
            got = f"There is no exercise called {name}." if name else "check() takes the function itself."
            raise UsageMistake(
                f"{got} Keep the name that the exercise gave it, with no brackets: check(NAME)."
            )
        test = self._tests[name]
        try:
            with card_of_first_run():
                test(answer)
        except NotAttempted:
            print(f"○ Not attempted. Put your code in place of the ... in {name}, and run this cell again.")
        except CannotCheck as unknown:
            print(f"? Nothing wrong so far, but the rest cannot be checked here. {unknown}")
        else:
            print(" ".join(["✓ Correct.", *(test.__doc__ or "").split()]))

    def grade(self, name: str, answer: Any) -> Verdict:
        """For a grader: never raises. `answer` is None if the student has no function of that name."""
        if answer is None:
            return Verdict("not attempted", f"{name} is not defined.")
        try:
            self._tests[name](answer)
        except NotAttempted:
            return Verdict("not attempted")
        except CannotCheck as unknown:
            return Verdict("not checked", str(unknown))
        except AssertionError as failure:
            return Verdict("failed", str(failure))
        except (Exception, SystemExit) as error:
            return Verdict("error", f"{type(error).__name__}: {error}")
        return Verdict("passed")
