from django.core.validators import MaxValueValidator, MinValueValidator


def between(least: float, most: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]
