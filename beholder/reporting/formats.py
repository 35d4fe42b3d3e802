"""Numbers as pages and figures show them. NaN shows as nothing."""

from math import isnan


def _minus(text: str) -> str:
    return text.replace("-", "−")


def fixed(value: float, digits: int = 3) -> str:
    return "" if isnan(value) else _minus(f"{value:z.{digits}f}")


def significant(value: float) -> str:
    return "" if isnan(value) else _minus(f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:z#.3g}".rstrip("."))


def p_value(p: float) -> str:
    if isnan(p):
        return ""
    return "<1e−300" if p < 1e-300 else _minus(f"{p:.0e}") if p < 0.001 else f"{p:.3f}"


def p_statement(p: float) -> str:
    return "p < 0.001" if p < 0.001 else "p > 0.999" if p > 0.999 else f"p = {p:.3f}"


def span(low: float, high: float) -> str:
    return "" if isnan(low) else f"{fixed(low, 2)} to {fixed(high, 2)}"
