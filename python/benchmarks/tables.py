"""The manual's tables."""


def row(name: str, figures: list[float]) -> str:
    """With each loss in bold."""
    return " | ".join([f"| {name}", *(f"{it:.2f}" if it >= 1 else f"**{it:.2f}**" for it in figures)]) + " |"
